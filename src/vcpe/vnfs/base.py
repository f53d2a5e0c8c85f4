"""What every runtime needs to know of a network function."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from vcpe.addresses import Addressing
from vcpe.records.node_view import Counters
from vcpe.spec.topology import Function

Implementation = Literal["linux", "dpdk"]  # the knob "router" chooses it


@dataclass(frozen=True)
class Vnf:
    script: Callable[[Function, Addressing], str]  # makes a network namespace the function
    config: Callable[[Function, Addressing], str]  # for the DPDK program, and for a guest of either kind
    parse_counters: Mapping[Implementation, Callable[[str], dict[str, Counters]]]  # by side, and "drops"
    dpdk_mb: int
