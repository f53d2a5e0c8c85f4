"""Topologies: chains of network functions."""

import re
from typing import Any, Literal

from pydantic import Field, computed_field, model_validator

from vcpe.model import Model

FUNCTIONS_MAX = 16

FunctionKind = Literal["router"]


class Function(Model):
    kind: FunctionKind


class Topology(Model):
    name: str
    chains: tuple[tuple[Function, ...], ...] = Field(max_length=1)  # each from LAN to WAN; none in a WAN without a vCPE

    @model_validator(mode="before")
    @classmethod
    def _from_count(cls, given: Any) -> Any:
        """A chain of routers may be given by its length, as format 1 stores it."""
        if isinstance(given, dict) and "chains" not in given and isinstance(count := given.get("routers"), int):
            return given | {"chains": [[Function(kind="router")] * min(count, FUNCTIONS_MAX)] * bool(count)}
        return given

    @property
    def functions(self) -> tuple[Function, ...]:
        return tuple(function for chain in self.chains for function in chain)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def routers(self) -> int:
        """How many VNFs run. Each routes, whatever else it does."""
        return len(self.functions)


def parse_topology(text: str) -> Topology:
    word = text.strip().lower()
    match = re.fullmatch(r"chain[-_ ]?([0-9]{1,9})", word)
    routers = int(match[1]) if match else {"single": 1, "chain": 2}.get(word)
    if routers is None:
        raise ValueError(f'"{text}" is no topology. Write single, chain (2 routers) or chain-N.')
    if not 1 <= routers <= FUNCTIONS_MAX:
        raise ValueError(f'"{text}" is out of range. A chain has 1 to {FUNCTIONS_MAX} routers.')
    name = {1: "single", 2: "chain"}.get(routers, f"chain-{routers}")
    return Topology.model_validate({"name": name, "routers": routers})
