"""The control machine is never rebooted. No test here holds a task that reboots, so a broken guard does no harm."""

import dataclasses
import uuid

import pytest
import yaml

from support import ROOT
from support.lab import BIN, run
from support.samples import shell_host
from vcpe.errors import InputError
from vcpe.host.control_machine import is_control_machine

BOOT_ID = "/proc/sys/kernel/random/boot_id"
OTHER_ID = str(uuid.uuid4())
MOUNTED_OVER = f"9 8 0:5 /id {BOOT_ID} ro - tmpfs tmpfs rw\n"
# As `ssh localhost` does, it reaches this machine under a name that is not "local".
ALIAS = """\
from ansible.plugins.connection import local

DOCUMENTATION = local.DOCUMENTATION.replace("name: local", "name: alias")


class Connection(local.Connection):
    transport = "alias"
"""


def host_with(folder, files):
    """This machine, but for some files of /proc. One whose text is None is missing."""
    host = shell_host(folder)

    def with_other_files(command, stdin):
        for index, (path, text) in enumerate(files.items()):
            if text is not None:
                (folder / str(index)).write_text(text)
            command = command.replace(path, str(folder / str(index)))
        return host.run(command, stdin)

    return dataclasses.replace(host, run=with_other_files)


@pytest.mark.parametrize(
    ("files", "same"),
    [
        pytest.param({}, True, id="this machine"),
        pytest.param({"/proc/stat": "btime 1\n"}, True, id="a time namespace"),
        pytest.param({BOOT_ID: OTHER_ID, "/proc/self/mountinfo": MOUNTED_OVER}, True, id="a container here"),
        pytest.param({BOOT_ID: OTHER_ID, "/proc/stat": "btime 1\n"}, False, id="a server"),
        pytest.param(
            {BOOT_ID: OTHER_ID, "/proc/self/mountinfo": MOUNTED_OVER, "/proc/stat": "btime 1\n"},
            False,
            id="a container elsewhere",
        ),
    ],
)
def test_the_control_machine_is_known_by_its_kernel(tmp_path, files, same):
    assert is_control_machine(host_with(tmp_path, files)) == same


@pytest.mark.parametrize("text", [None, "", "Welcome!\n"])
def test_a_boot_id_that_cannot_be_read_allows_no_reboot(tmp_path, text):
    with pytest.raises(InputError, match=r"here: .*boot_id cannot be read"):
        is_control_machine(host_with(tmp_path, {BOOT_ID: text}))


def test_the_role_stops_before_its_reboot_however_this_machine_is_reached(tmp_path):
    tasks = yaml.safe_load((ROOT / "roles/boot_kernel/tasks/reboot.yml").read_text())
    guards = tasks[: next(index for index, task in enumerate(tasks) if "ansible.builtin.reboot" in task)]
    harmless = {"name", "when", "ansible.builtin.fail", "vcpe.lab.allow_reboot"}
    assert {key for task in guards for key in task} <= harmless
    play = {"hosts": "all", "gather_facts": False, "tasks": [*guards, {"ansible.builtin.debug": {"msg": "GOT BY"}}]}
    hosts = {f"over-{name}": {"ansible_connection": name} for name in ("local", "alias")}
    (tmp_path / "play.yml").write_text(yaml.safe_dump([play]))
    (tmp_path / "hosts.yml").write_text(yaml.safe_dump({"all": {"hosts": hosts}}))
    (tmp_path / "connection_plugins").mkdir()
    (tmp_path / "connection_plugins/alias.py").write_text(ALIAS)
    told = run(BIN / "ansible-playbook", "-i", tmp_path / "hosts.yml", tmp_path / "play.yml", timeout=120).stdout
    assert "GOT BY" not in told
    for name in hosts:
        assert f"{name}: the profile is set for the next boot, but Ansible runs on this host" in " ".join(told.split())
