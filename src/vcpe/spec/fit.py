"""Refusing a campaign whose own settings would lose frames in a function that works, or outgrow the tester."""

import math

from vcpe.spec.campaign import Campaign
from vcpe.spec.functions import Shaper, Stateful
from vcpe.spec.options import Section
from vcpe.spec.plan import Traffic, traffic_of
from vcpe.spec.read_streams import STREAMS_MAX
from vcpe.spec.topology import Topology
from vcpe.spec.traffic import INTERVALS_MAX
from vcpe.spec.units import LONGEST_ON_WIRE_BYTES


def _check_expiry(keys: Section, topology: Topology, table: Stateful, traffic: Traffic) -> None:
    """Only the LAN can open a flow again, and the tester does that before a trial."""
    for stream in traffic.by_direction()["downstream"]:
        # Poisson's gaps add up to more than their mean for half of the flows.
        if (gap_s := stream.flows / stream.pps) > table.idle_s / 2:
            raise keys.error(
                "topologies",
                f"has {topology.name}, whose flows expire after {table.idle_s} s, and each flow of {stream.way} "
                f"gets a frame only every {gap_s:,.0f} s. Use fewer flows, or an expiry of twice that.",
            )


def _check_queue(keys: Section, topology: Topology, drain_s: float) -> None:
    frame_bits = 8 * LONGEST_ON_WIRE_BYTES
    shapers = [it for it in topology.functions if isinstance(it, Shaper)]
    wait_s = sum(it.queue_frames * frame_bits / min(it.upstream_bps, it.downstream_bps) for it in shapers)
    if wait_s > drain_s:
        raise keys.error(
            "topologies",
            f"has {topology.name}, whose shaper may hold a frame for {wait_s:.1f} s, and after the drain of "
            f"{drain_s:g} s it would count as lost. Shorten the queue, or lengthen the drain.",
        )


def _check_intervals(keys: Section, topology: Topology, campaign: Campaign) -> None:
    """A soak's results wait in the memory of the tester's host."""
    streams = topology.tenants * len(campaign.loads(campaign.first_cases[0]))
    shortest_s = math.ceil(campaign.duration_s * streams / (INTERVALS_MAX * STREAMS_MAX))
    if campaign.interval_s and campaign.interval_s < shortest_s:
        raise keys.error(
            "topologies",
            f"has {topology.name}, whose {streams} streams need an interval of {shortest_s} s or more. Set that.",
        )


def _check_ipv6(keys: Section, topology: Topology) -> None:
    for it in topology.functions if topology.ipv6 else ():
        if it.kind == "nat":
            fault = "whose NAT carries no IPv6. Remove it, or each stream's ip."
        elif it.kind == "firewall" and it.rules < 2:
            fault = "whose firewall needs a rule for each IP version. Give it 2 or more."
        else:
            continue
        raise keys.error("topologies", f"has {topology.name}, {fault}")


def check_chains(keys: Section, campaign: Campaign) -> None:
    for topology in campaign.topologies:
        _check_queue(keys, topology, campaign.drain_s)
        _check_intervals(keys, topology, campaign)
        _check_ipv6(keys, topology)
        tables = [it for it in topology.functions if isinstance(it, Stateful)]
        for case in campaign.cases if tables else ():
            traffic = traffic_of(campaign, case)
            if campaign.search:
                traffic = traffic.at(campaign.search.min.pps(case.frame) * (case.load or 1))
            _check_expiry(keys, topology, min(tables, key=lambda it: it.idle_s), traffic)
