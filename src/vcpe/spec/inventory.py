"""An inventory as one typed model. Ansible reads it, and every command and playbook gets it from here."""

import difflib
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter, ValidationError

from vcpe.errors import InputError
from vcpe.model import Model
from vcpe.spec.host_vars import BadVariable, HostVars, read_host_vars
from vcpe.spec.inventory_files import Setting, refuse_doubles, setting_of
from vcpe.spec.variables import NAMES, SWITCHES, TEXTS

_GROUPS = ("compute", "tester", "controller", "containers")


class Inventory(Model):
    hosts: dict[str, HostVars]  # of the groups compute, tester and controller
    campaign_file: str | None
    has_this_machine: bool

    @property
    def nodes(self) -> list[HostVars]:
        return [host for host in self.hosts.values() if host.is_node]

    @property
    def testbed(self) -> list[HostVars]:
        return [host for host in self.hosts.values() if host.is_node or host.is_tester]


@dataclass(frozen=True)
class Variables:
    """A host's."""

    names: Collection[str]
    value: Callable[[str], Any]  # with its templates and its vault read; raises ValueError


def meant_name(name: str) -> str | None:
    """Only for a near miss, because other playbooks have names of their own that begin as ours do."""
    word = name.lower().replace("-", "_")
    near = [it for it in NAMES if abs(len(it) - len(word)) <= 2 or it == f"{word}_ok"]
    return None if name in NAMES else next(iter(difflib.get_close_matches(word, near, n=1, cutoff=0.85)), None)


def _read(host: str, variables: Variables, names: Iterable[str]) -> dict[str, Any]:
    found = {}
    for name in (name for name in names if name in variables.names):
        try:
            found[name] = variables.value(name)
        except ValueError as error:
            raise BadVariable(host, name, f"cannot be worked out: {str(error).rstrip('.')}") from None
    return found


def _check_names(host: str, variables: Variables) -> None:
    for name, meant in ((name, meant) for name in variables.names if (meant := meant_name(name))):
        raise BadVariable(host, name, f'is no variable of vcpe. Did you mean "{meant}"?')


def _check_comments(settings: Iterable[Setting]) -> None:
    """In a section of variables, Ansible takes the rest of the line for the value, unless Python can read it."""
    for it in (it for it in settings if it.is_ini and it.name in NAMES and it.scope[-1].endswith(":vars")):
        if re.match(r"(?!(True|False|None|[0-9]+)\s)[^\"'{]*\s[#;]", it.text):
            raise InputError(
                f"{it.place}: {it.name} has a comment, which Ansible takes for part of it. Move that away."
            )


def _check_nesting(settings: Sequence[Setting]) -> None:
    """Ansible skips a variable that stands directly in a group."""
    groups = {it.scope for it in settings if it.name in ("hosts", "children") and not it.is_ini and len(it.scope) > 1}
    for it in (it for it in settings if it.name in NAMES and it.scope in groups):
        raise InputError(f'{it.place}: {it.name} stands directly in a group. Indent it below "vars:", or below a host.')


def _address(name: str, variables: Variables) -> str:
    given = _read(name, variables, ("lab_address", "ansible_host"))
    return str(given.get("lab_address") or given.get("ansible_host") or name)


def _controller(name: str, variables: Variables) -> dict[str, str]:
    given, address = _read(name, variables, ("lab_public_address",)), _address(name, variables)
    return {"name": name, "address": address, "public_address": str(given.get("lab_public_address") or address)}


def _host_vars(host: str, variables: Variables, groups: Mapping[str, Sequence[str]], controller: object) -> HostVars:
    given = _read(host, variables, (name for name in NAMES if name not in TEXTS))
    for name in (name for name in SWITCHES if name in given):
        try:
            TypeAdapter(bool).validate_python(given[name])
        except ValidationError:
            raise BadVariable(host, name, f'cannot be "{given[name]}". Write true or false') from None
    is_node, is_tester, _, is_container = (host in groups.get(group, ()) for group in _GROUPS)
    own = {"name": host, "is_node": is_node, "is_tester": is_tester, "is_container": is_container}
    usual = {"profile": "baseline" if is_node else "tuned", "cloud_host": host, "controller": controller}
    given["lab_address"] = _address(host, variables)
    return read_host_vars(own | usual | {name.removeprefix("lab_"): value for name, value in given.items()})


def _check_groups(groups: Mapping[str, Sequence[str]]) -> None:
    for ours in (group for group in _GROUPS[:2] if not groups.get(group)):
        for group in (it for it in groups if it != ours and difflib.get_close_matches(it.lower(), [ours], cutoff=0.8)):
            raise InputError(f'The inventory has the group {group}, and no host in {ours}. Did you mean "{ours}"?')


def read_inventory(
    groups: Mapping[str, Sequence[str]], variables_of: Callable[[str], Variables], settings: Sequence[Setting]
) -> Inventory:
    _check_groups(groups)
    refuse_doubles(settings, (*NAMES, *_GROUPS))
    _check_comments(settings)
    _check_nesting(settings)
    every = {host: variables_of(host) for group in _GROUPS[:3] for host in groups.get(group, ())}
    try:
        for host, variables in every.items():
            _check_names(host, variables)
        controller = next((_controller(it, every[it]) for it in groups.get("controller", ())), None)
        hosts = {it: _host_vars(it, every[it], groups, controller) for it in every}
        others = [_read(it, every[it], ("campaign_file", "ansible_connection")) for it in every]
    except BadVariable as error:
        setting = setting_of(settings, error.host, error.name, groups)
        raise InputError(f"{setting.place}: {error}" if setting else str(error)) from None
    return Inventory(
        hosts=hosts,
        campaign_file=next((str(it["campaign_file"]) for it in others if "campaign_file" in it), None),
        has_this_machine=any(str(it.get("ansible_connection")).endswith("local") for it in others),
    )
