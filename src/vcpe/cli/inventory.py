"""What a command needs of an inventory before its own playbook runs."""

import functools
import getpass
import sys

from vcpe.cli import ansible_settings
from vcpe.cli.playbook import Access, Event, Playbooks
from vcpe.errors import InputError
from vcpe.node.tuning.plan import reboots_between
from vcpe.resources import find_inventory
from vcpe.spec.campaign import Campaign
from vcpe.spec.inventory import Inventory
from vcpe.spec.plan import Block
from vcpe.spec.testbed import node_for
from vcpe.spec.variations import fit_to_nodes


def _ask(what: str, instead: str) -> str:
    if not sys.stdin.isatty():
        raise InputError(f"There is no terminal to ask for the {what} password on. Set {instead} in ansible.cfg.")
    return getpass.getpass(f"{what.capitalize()} password: ")


def open_inventory(name: str, ask_vault: bool, ask_become: bool | None = None) -> Access:
    """Each password is asked for once, however many playbooks follow. With None, nothing will become root."""
    path = find_inventory(name)
    ask_vault |= ansible_settings.asks("ask_vault_pass")
    ask_become = ask_become is not None and (ask_become or ansible_settings.asks("become_ask_pass"))
    become = _ask("become", "become_password_file") if ask_become else None
    return Access(path, _ask("vault", "vault_password_file") if ask_vault else None, become)


@functools.cache
def read(access: Access) -> Inventory:
    """By the task that the playbooks use. It takes a second, so a run asks only where it must."""
    events: list[Event] = []
    Playbooks(access, ["inventory"], {}, events.append).run()
    return next(Inventory(**event["inventory"]) for event in events if event["event"] == "inventory")


def fitted(campaign: Campaign, access: Access) -> Campaign:
    depends = campaign.grouped or any(profile.without or profile.swept for profile in campaign.profiles)
    return fit_to_nodes(campaign, read(access).nodes) if depends else campaign


def reboots(inventory: Inventory, blocks: list[Block]) -> dict[str, int]:
    """For each server, those between its blocks."""
    return {
        node.name: reboots_between([it.profile for it in blocks if node_for(it.profile, inventory.testbed) is node])
        for node in inventory.nodes
        if not node.local
    }
