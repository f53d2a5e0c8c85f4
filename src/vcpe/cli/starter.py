"""A folder for a lab of one's own: an inventory, a campaign, and the settings that plain Ansible needs."""

import os
import re
from pathlib import Path

from vcpe.errors import InputError
from vcpe.resources import resource, shipped_campaigns, shipped_inventories
from vcpe.spec.schema import schema_text
from vcpe.store.files import require_writable, write_atomically
from vcpe.text import listed, suggest

INVENTORY, CAMPAIGN, SCHEMA = "inventory", "campaign.yml", "campaign.schema.json"
_CAMPAIGN_FILE = re.compile(r"(?<=campaign_file: ).*")
_SETTINGS_NOTE = "# For ansible-playbook and for vcpe, when you run them in this folder.\n"
_CAMPAIGN_NOTE = f"""\
# yaml-language-server: $schema={SCHEMA}
# The schema describes each key. "vcpe plan {CAMPAIGN}" checks this file.
"""


def _shipped(what: str, name: str, shipped: dict[str, Path]) -> Path:
    if name.lower() not in shipped:
        raise InputError(f"{name}: no such {what} is shipped. {suggest(name.lower(), sorted(shipped))}")
    return shipped[name.lower()]


def write_starter(folder: Path, inventory: str, campaign: str | None) -> list[str]:
    """Returns the files' names. With no campaign, it takes the inventory's own."""
    hosts = (_shipped("inventory", inventory, shipped_inventories()) / "hosts.yml").read_text("utf-8")
    source = _shipped("campaign", campaign or _CAMPAIGN_FILE.findall(hosts)[0], shipped_campaigns())
    settings = re.sub(r"(?m)^inventory = .*", f"inventory = {INVENTORY}", resource("ansible.cfg").read_text("utf-8"))
    files = {
        "ansible.cfg": _SETTINGS_NOTE + settings,
        f"{INVENTORY}/hosts.yml": _CAMPAIGN_FILE.sub(f'"{{{{ inventory_dir }}}}/../{CAMPAIGN}"', hosts),
        CAMPAIGN: _CAMPAIGN_NOTE + source.read_text("utf-8"),
        SCHEMA: schema_text(),
    }
    require_writable(folder)
    if taken := [name for name in (Path(name).parts[0] for name in files) if os.path.lexists(folder / name)]:
        raise InputError(f"{folder}: already has {listed(taken)}, and nothing is overwritten. Choose another folder.")
    for name, text in files.items():
        write_atomically(folder / name, text)
    return list(files)
