"""The collection as Galaxy builds and installs it, for an Ansible that sees no other copy."""

import os

from support.lab import BIN, succeed

PUBLIC_ROLES = ("boot_kernel", "nic_binding", "packages", "tuned_profile", "tuning")


def install_collection(folder):
    """Returns the options with which to run a command that uses it."""
    (folder / "ansible.cfg").write_text(
        "[defaults]\ncollections_path = collections\ncollections_scan_sys_path = false\ninject_facts_as_vars = false\n"
        f"home = {folder}/home\ncallback_result_format = yaml\n[connection]\npipelining = true\n"
    )
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ANSIBLE_")}
    options = {"cwd": folder, "env": environment | {"ANSIBLE_CONFIG": str(folder / "ansible.cfg")}}
    succeed(BIN / "ansible-galaxy", "collection", "build", "--output-path", folder, env=options["env"])
    succeed(BIN / "ansible-galaxy", "collection", "install", "--offline", *folder.glob("*.tar.gz"), **options)
    return options
