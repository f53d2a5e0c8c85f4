"""A WAN and what flows through it, as run.json stores them. docs/wan.md describes each key."""

import functools
import itertools
from typing import Literal

from vcpe.model import Model

TOPOLOGY = "wan"
PLACED = "placed for "  # and a flow's name: that of the path which a placement gave it
MTU = 1500
UDP_HEADERS_BYTES = 46  # UDP, IPv4, and Ethernet with its FCS
LABEL_BYTES = 4
# What a link carries beyond the frame that Linux counts: the FCS, the preamble and the gap.
UNSEEN_BYTES = 24

Hop = tuple[str, str]  # from one router to the next


class Link(Model):
    ends: Hop
    bps: float
    queue: int  # packets
    delay_ms: float = 0  # for placing paths; the lab adds none


class Network(Model):
    routers: tuple[str, ...]
    hosts: dict[str, str]  # each with its router
    links: tuple[Link, ...]
    routes: int = 0
    flow_cache: bool = True
    vcpe: str | None = None  # the host that is behind one

    @functools.cached_property
    def hops(self) -> dict[Hop, Link]:
        return {hop: link for link in self.links for hop in (link.ends, (link.ends[1], link.ends[0]))}

    def __hash__(self) -> int:
        """For caches. Pydantic's own would fail on the hosts."""
        return hash(self.routers)


class TrafficClass(Model):
    name: str
    dscp: int
    traffic_class: int
    share: float  # of what trunks leave of a link
    priority: int = 4
    borrow: bool = True
    queue: int | None = None


class Path(Model):
    """Label-switched, in one direction. With several branches it is a tree."""

    name: str
    branches: tuple[tuple[str, ...], ...]
    reserve_bps: float | None = None  # makes it a trunk, with a queue of its own
    borrow: bool = False

    @property
    def head(self) -> str:
        return self.branches[0][0]

    @property
    def hops(self) -> list[Hop]:
        return list(dict.fromkeys(hop for branch in self.branches for hop in itertools.pairwise(branch)))


class Flow(Model):
    name: str
    source: str
    receivers: tuple[str, ...]
    multicast: bool = False
    protocol: Literal["udp", "tcp"] = "udp"
    payload: int  # of a datagram, or TCP's MSS
    bps: float = 0  # of UDP payload
    congestion: str | None = None
    dscp: int = 0
    traffic_class: int = 0
    path: str | None = None
    priority: int = 0  # for placing its path; lower comes first
    max_delay_ms: float | None = None

    @property
    def pps(self) -> float:
        return self.bps / (8 * self.payload)

    @property
    def fragments(self) -> int:
        return -(-(self.payload + 8) // (MTU - 20))

    @property
    def labelled_bps(self) -> float:
        """At layer 1."""
        return 8 * self.pps * (self.payload + 8 + self.fragments * (20 + 14 + LABEL_BYTES + UNSEEN_BYTES))


class Scenario(Model):
    """One combination of a campaign's factors."""

    factors: dict[str, str]
    classes: tuple[TrafficClass, ...]
    paths: tuple[Path, ...]  # those that its flows take
    flows: tuple[Flow, ...]  # the first is UDP, and gives the cell its figures
    probes_ms: int | None = None
    unplaced: tuple[str, ...] = ()  # flows for which the placement had no room

    def path_of(self, flow: Flow) -> Path | None:
        return next((path for path in self.paths if path.name == flow.path), None)

    def label(self, path: Path, hop: Hop) -> int:
        """Another on each link, so that every router swaps it."""
        return 1000 * (self.paths.index(path) + 1) + path.hops.index(hop)


class Wan(Model):
    network: Network
    scenarios: tuple[Scenario, ...]
    simulate: bool = False
    study: str | None = None
    assumptions: tuple[str, ...] = ()

    @property
    def tcp_hosts(self) -> list[str]:
        flows = [flow for scenario in self.scenarios for flow in scenario.flows if flow.protocol == "tcp"]
        return [host for host in self.network.hosts if any(host in (it.source, *it.receivers) for it in flows)]
