"""What every runtime needs to know of a network function."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar, get_args

from vcpe.addresses import Addressing
from vcpe.records.node_view import Counters

Implementation = Literal["linux", "dpdk"]  # the knob "router" chooses it
IMPLEMENTATIONS = get_args(Implementation)
Parser = Callable[[str], dict[str, Counters]]  # gives them by side, and "drops"
F = TypeVar("F")  # one of spec's functions


@dataclass(frozen=True)
class Vnf(Generic[F]):
    script: Callable[[F, Addressing], str]  # makes a network namespace, or a Linux guest, the function
    config: Callable[[F, Addressing], str]  # for the DPDK program
    linux_counters: str  # a script that prints them, in that namespace
    parse_counters: Mapping[Implementation, Parser]
    dpdk_mb: Callable[[F, Addressing], int]
