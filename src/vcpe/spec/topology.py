"""Topologies: chains of network functions."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import Field, computed_field, model_validator

from vcpe import addresses
from vcpe.errors import InputError
from vcpe.model import Model
from vcpe.spec import values
from vcpe.spec.document import Node, plain_node
from vcpe.spec.functions import FUNCTION, SWEPT, Function, PlainRouter, Stateful
from vcpe.spec.levels import Level, combinations, levels_text
from vcpe.spec.options import Form, Option, any_of, listed, refuse_commas, section, sweepable
from vcpe.spec.wan import graph

FUNCTIONS_MAX = 16
TENANTS_MAX = 64  # the tester's
_NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,31}"
_EXAMPLE = "{name: mine, functions: [router]}"


class Topology(Model):
    name: str
    chains: tuple[tuple[Function, ...], ...] = Field(max_length=1)  # each from LAN to WAN; none in a WAN without a vCPE
    tenants: int = Field(1, ge=1, le=TENANTS_MAX)  # each has that chain to itself
    ipv6: bool = False  # beside IPv4; it follows from a campaign's streams
    family: str | None = None  # the name that the file gives to a sweep's topologies
    swept: tuple[Level, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _from_count(cls, given: Any) -> Any:
        """A chain of routers may be given by its length, as format 1 stores it."""
        if isinstance(given, dict) and "chains" not in given and isinstance(count := given.get("routers"), int):
            return given | {"chains": [[PlainRouter()] * min(count, FUNCTIONS_MAX)] * bool(count)}
        return given

    @property
    def functions(self) -> tuple[Function, ...]:
        return tuple(function for chain in self.chains for function in chain)

    @property
    def is_stateful(self) -> bool:
        return any(isinstance(it, Stateful) for it in self.functions)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def routers(self) -> int:
        """How many VNFs run. Each routes, whatever else it does."""
        return self.tenants * len(self.functions)

    @property
    def placed(self) -> list[tuple[Function, addresses.Addressing]]:
        """Every VNF."""
        every = addresses.routers(len(self.functions), self.ipv6, self.tenants)
        return list(zip(self.functions * self.tenants, every, strict=True))

    def endpoints(self, vlans: Mapping[addresses.Side, int | None]) -> tuple[addresses.Endpoint, ...]:
        ends = addresses.endpoints(len(self.functions), self.is_stateful, self.ipv6)
        return tuple(it.model_copy(update={"vlan": vlans.get(it.side)}) for it in ends)

    @property
    def is_plain(self) -> bool:
        return self.tenants == 1 and all(it.kind == "router" for it in self.functions)

    def at(self, levels: tuple[Level, ...]) -> "Topology":
        """As one of a sweep."""
        changes = {"name": f"{self.name} {levels_text(levels)}", "family": self.name, "swept": levels}
        return self.model_copy(update=changes) if levels else self

    def __str__(self) -> str:
        return f"{self.tenants} tenants, each with " * (self.tenants > 1) + ", ".join(map(str, self.functions))


def _length(text: str) -> int | None:
    match = re.fullmatch(r"chain[-_ ]?([0-9]{1,9})", text.strip().lower())
    return int(match[1]) if match else {"single": 1, "chain": 2}.get(text.strip().lower())


def short_name(text: str) -> str | None:
    """The usual spelling, if it is a short form."""
    return None if (routers := _length(text)) is None else {1: "single", 2: "chain"}.get(routers, f"chain-{routers}")


def parse_topology(text: str) -> Topology:
    if (routers := _length(text)) is None:
        raise ValueError(f'"{text}" is no topology. Write single, chain (2 routers), chain-N or {_EXAMPLE}.')
    if not 1 <= routers <= FUNCTIONS_MAX:
        raise ValueError(f'"{text}" is out of range. A chain has 1 to {FUNCTIONS_MAX} routers.')
    return Topology.model_validate({"name": short_name(text), "routers": routers})


def _topology(node: Node, outer: object) -> Topology:
    if not isinstance(node.value, dict):
        return node.parsed(parse_topology)
    keys = _OWN.read(node, outer)
    name, place = keys["name"], keys.nodes["name"]
    refuse_commas(keys.nodes["functions"])
    if (count := len(keys["functions"])) > FUNCTIONS_MAX:
        raise keys.error("functions", f"lists {count:,}; a chain has {FUNCTIONS_MAX} at most. Remove some.")
    topology = Topology(name=short_name(name) or name, chains=(keys["functions"],), tenants=keys["tenants"])
    if not re.fullmatch(_NAME, name):
        raise place.error(f'cannot be "{name}". Use up to 32 letters, digits, dashes and underscores.')
    is_plain = _length(name) == count and topology.is_plain
    if name.lower() == graph.TOPOLOGY or (short_name(name) and not is_plain):
        raise place.error(f'"{name}" is a short form of another topology. Choose another name.')
    return topology


def _topologies(node: Node, outer: object) -> list[Topology]:
    return [_topology(it, outer).at(levels) for it, levels in combinations(node, {"tenants": _TENANTS, **SWEPT})]


def inventory_topology(given: object) -> Topology:
    """As a campaign writes one, or as a task hands one back. A ValueError's text follows the variable's name."""
    if isinstance(given, dict) and "chains" in given:
        return Topology.model_validate(given)
    try:
        return _topology(plain_node(given, "topology"), {})
    except InputError as error:
        raise ValueError(str(error).removeprefix("topology ")) from None


_TENANTS = values.integer(1, TENANTS_MAX)
_OWN = section(
    {
        "name": Option(
            values.NAME,
            "Its name in the report and in gates: up to 32 letters, digits, dashes and underscores. It cannot be "
            "wan, or the short form of another chain.",
            required=True,
        ),
        "functions": Option(
            listed(FUNCTION),
            "1 to 16 of router, firewall, nat and shaper, in order from the LAN to the WAN.",
            required=True,
        ),
        "tenants": Option(
            sweepable(_TENANTS), "Each tenant has that chain to itself, and gets every stream. A list is a sweep.", "1"
        ),
    }
)
_CHAIN_N = values.pattern(values.any_case("chain(-|_| )?[0-9]+"), "chain-4")
TOPOLOGY = Form(any_of(values.words("single", "chain").schema, _CHAIN_N, _OWN.schema), _topologies)
