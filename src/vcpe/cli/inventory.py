"""What the CLI must know about an inventory before it starts a playbook."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from vcpe.cli.playbook import environment
from vcpe.errors import InputError
from vcpe.resources import find_inventory


@dataclass(frozen=True)
class Inventory:
    path: Path
    has_local_hosts: bool


def read_inventory(name_or_path: str) -> Inventory:
    path = find_inventory(name_or_path)
    result = subprocess.run(
        [sys.executable, "-m", "ansible", "inventory", "-i", str(path), "--list"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        env=environment(),
        check=False,
    )
    if result.returncode != 0:
        raise InputError(f"{path}: Ansible cannot read this inventory:\n{result.stderr.strip()}")
    listing = json.loads(result.stdout)
    if missing := [group for group in ("compute", "tester") if group not in listing]:
        raise InputError(f'{path}: no host is in the group "{missing[0]}". Start from a copy of inventories/local.')
    hosts = listing["_meta"]["hostvars"].values()
    return Inventory(path, any(str(host.get("ansible_connection")).endswith("local") for host in hosts))
