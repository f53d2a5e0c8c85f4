"""The little that a command needs to know about an inventory before a playbook runs."""

import functools
import json
import subprocess
from pathlib import Path
from typing import Any

from vcpe.campaign.campaign import Campaign
from vcpe.campaign.plan import Block
from vcpe.campaign.variations import fit_to_nodes
from vcpe.cli.playbook import ANSIBLE, environment
from vcpe.errors import InputError
from vcpe.lab.declared import Declared, declare
from vcpe.lab.testbed import node_for
from vcpe.tuning.plan import reboots_between


@functools.cache
def _listing(inventory: Path) -> dict[str, Any]:
    """An inventory that cannot be read names no host; the playbook will say what is wrong with it."""
    command = [*ANSIBLE, "inventory", "-i", str(inventory), "--list"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=environment(), check=False)
    return dict(json.loads(done.stdout)) if done.returncode == 0 else {}


def _members(listing: dict[str, Any], group: str) -> list[str]:
    found = listing.get(group, {})
    return [
        *found.get("hosts", []),
        *(host for child in found.get("children", []) for host in _members(listing, child)),
    ]


def _hosts(inventory: Path, group: str) -> dict[str, dict[str, Any]]:
    listing = _listing(inventory)
    return {name: listing["_meta"]["hostvars"].get(name, {}) for name in _members(listing, group)}


def _nodes(inventory: Path) -> list[dict[str, Any]]:
    return list(_hosts(inventory, "compute").values())


def fitted(campaign: Campaign, inventory: Path) -> Campaign:
    """Listing an inventory takes a second, which only an ablation or a grouped order needs."""
    depends = campaign.grouped or any(profile.without for profile in campaign.profiles)
    return fit_to_nodes(campaign, _nodes(inventory)) if depends else campaign


def names_this_machine(inventory: Path) -> bool:
    return any(str(host.get("ansible_connection")).endswith("local") for host in _hosts(inventory, "all").values())


def default_campaign(inventory: Path) -> str:
    named = next((host["campaign_file"] for host in _nodes(inventory) if "campaign_file" in host), "quick")
    folder = inventory if inventory.is_dir() else inventory.parent
    return str(named).replace("{{ inventory_dir }}", str(folder))


def reboots(inventory: Path, blocks: list[Block]) -> dict[str, int]:
    """For each server, those between its blocks."""
    compute, testers = _hosts(inventory, "compute"), _hosts(inventory, "tester")
    if not compute:
        raise InputError(f'{inventory}: cannot be read, or has no host in the group compute. "vcpe doctor" says more.')
    hosts = [
        _declared(name, variables, name in compute, name in testers) for name, variables in (compute | testers).items()
    ]
    return {
        host.name: reboots_between([block.profile for block in blocks if node_for(block.profile, hosts) is host])
        for host in hosts
        if host.is_node and not host.local
    }


def _declared(name: str, variables: dict[str, Any], is_node: bool, is_tester: bool) -> Declared:
    given = {key: variables[f"lab_{key}"] for key in ("local", "profile") if f"lab_{key}" in variables}
    return declare({"name": name, "is_node": is_node, "is_tester": is_tester, "profile": "baseline"} | given)
