"""The settings with which Ansible runs: the user's own ansible.cfg, and ours for what that leaves open."""

import configparser
import contextlib
import os
import sysconfig
from pathlib import Path

from vcpe.resources import COLLECTION, resource

_VARIABLES = {
    "inject_facts_as_vars": "ANSIBLE_INJECT_FACT_VARS",
    "unparsed_is_failed": "ANSIBLE_INVENTORY_UNPARSED_FAILED",
    "any_unparsed_is_failed": "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED",
    "pipelining": "ANSIBLE_PIPELINING",
    "ssh_args": "ANSIBLE_SSH_ARGS",
}
_ASKS = {"ask_vault_pass": "ANSIBLE_ASK_VAULT_PASS", "become_ask_pass": "ANSIBLE_BECOME_ASK_PASS"}
_COLLECTIONS = "~/.ansible/collections:/usr/share/ansible/collections"


def _file() -> Path:
    # Here, so that only a command that runs Ansible loads it.
    from ansible.config.manager import find_ini_config_file

    return Path(find_ini_config_file() or resource("ansible.cfg"))


def _options(file: Path) -> dict[str, str]:
    """Of a file that cannot be read, Ansible will say why."""
    parser = configparser.ConfigParser(inline_comment_prefixes=(";",), interpolation=None)
    with contextlib.suppress(configparser.Error, UnicodeError):
        parser.read(file, "utf-8")
    return {key: str(value) for section in parser.values() for key, value in section.items()}


def asks(option: str) -> bool:
    """Whether the user's settings have Ansible ask for a password."""
    word = os.environ.get(_ASKS[option]) or _options(_file()).get(option, "")
    return configparser.ConfigParser.BOOLEAN_STATES.get(word.lower(), False)


def environment() -> dict[str, str]:
    file = _file()
    theirs, ours = _options(file), _options(resource("ansible.cfg"))
    usual = {variable: ours[key] for key, variable in _VARIABLES.items() if key not in theirs}
    configured = (file.parent / Path(it).expanduser() for it in theirs.get("collections_path", _COLLECTIONS).split(":"))
    others = os.environ.get("ANSIBLE_COLLECTIONS_PATH") or ":".join(map(str, configured))
    needed = {
        "ANSIBLE_CONFIG": str(file),
        "ANSIBLE_STDOUT_CALLBACK": "vcpe.lab.events",
        "ANSIBLE_CALLBACKS_ENABLED": ours["callbacks_enabled"],
        "ANSIBLE_STRATEGY": "linear",
        # Ours first, so that no other installed copy of a collection can stand in for it.
        "ANSIBLE_COLLECTIONS_PATH": f"{COLLECTION.parents[2]}:{sysconfig.get_path('purelib')}:{others}",
        "ANSIBLE_NOCOLOR": "1",
        # Ansible has no terminal to ask on.
        **dict.fromkeys(_ASKS.values(), "false"),
        # Ansible refuses any encoding but UTF-8, and cron jobs often have no locale.
        "LC_ALL": "C.UTF-8",
    }
    return usual | dict(os.environ) | needed
