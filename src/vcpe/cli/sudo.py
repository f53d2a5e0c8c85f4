"""Asking for the sudo password once, for Ansible to use. The CLI itself never runs as root."""

import getpass
import os
import shutil
import subprocess
import sys

from vcpe.cli import inventory
from vcpe.cli.playbook import Access
from vcpe.errors import LabError
from vcpe.precheck.capabilities import NEEDS_ROOT

_TRIES = 3


def _sudo(*options: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
    """With no terminal and no cached credentials, as Ansible's workers will find it."""
    return subprocess.run(
        ["sudo", "--reset-timestamp", *options, "true"],
        input=stdin,
        capture_output=True,
        text=True,
        env=os.environ | {"LC_ALL": "C"},
        start_new_session=True,
        timeout=60,
        check=False,
    )


def needs_password(access: Access) -> bool:
    if access.become_password or os.geteuid() == 0 or not shutil.which("sudo"):
        return False
    return "password is required" in _sudo("--non-interactive").stderr and inventory.read(access).has_this_machine


def ask_password() -> str:
    if not sys.stdin.isatty():
        raise LabError("sudo wants a password, and there is no terminal to ask on. Run as root, or allow NOPASSWD.")
    for _ in range(_TRIES):
        password = getpass.getpass(f"[sudo] password for {getpass.getuser()}: ")
        result = _sudo("--stdin", "--prompt=", stdin=f"{password}\n")
        if result.returncode == 0:
            return password
        if "try again" not in result.stderr:
            raise LabError(f"This machine: {NEEDS_ROOT}")
    raise LabError(f"sudo refused the password {_TRIES} times. Nothing was changed.")
