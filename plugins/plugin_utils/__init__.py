"""Galaxy installs no Python package, and every action needs ours."""

from importlib import import_module

from ansible.errors import AnsibleError

try:
    import_module("vcpe.errors")
except ModuleNotFoundError as error:
    raise AnsibleError("vcpe.lab needs the Python package vcpe beside Ansible. See its docs/roles.md.") from error
