"""What cannot work on a cloud, as far as the inventory and the campaign alone tell."""

import ipaddress
import itertools
from collections.abc import Iterable, Sequence

from vcpe.errors import InputError
from vcpe.node.machine import Machine
from vcpe.records.facts import Facts
from vcpe.resources import manual
from vcpe.runtimes.openstack.chain_plan import user_data
from vcpe.runtimes.openstack.networks import own_physnets, plan_segments
from vcpe.spec.campaign import DIRECTIONS
from vcpe.spec.functions import slowest_bps
from vcpe.spec.host_vars import HostVars
from vcpe.spec.plan import Block
from vcpe.spec.profiles import SWITCH_KNOBS, Profile
from vcpe.spec.topology import Topology
from vcpe.text import listed

# Each way: a tenth of a gigabit link, and little work for a kernel switch.
HARMLESS_PPS = 10_000
HARMLESS_BPS = 100e6
NEEDS_HUGEPAGES = "a guest on a vhost-user port passes no frame without hugepages"


def check_node(node: HostVars, steps: Sequence[tuple[Profile, Topology]]) -> None:
    _check_router(node)
    for profile, topology in dict.fromkeys(steps):
        _check_switch(node, profile)
        plan_segments(node, topology)
        for function, router in topology.placed:
            user_data(node, function, router, profile.knobs.router)
    placed = [it for _, topology in dict.fromkeys(steps) for it in topology.placed]
    if placed and not any(node.router.stands_at(*it) for it in placed):
        raise InputError(
            f"{node.name}: lab_router.places names no place of {listed(dict.fromkeys(it.name for _, it in steps))}, so "
            "its image would not run. Change it, or the topology."
        )
    if node.cloud:
        _check_proofs(node, [topology for _, topology in steps])
        return
    check_controller(node)
    if len(set(own_physnets(node).values())) < 3:
        raise InputError(f"{node.name}: lab_networks names a physnet twice. Each has a bridge, so each needs a name.")
    for profile, _ in steps:
        if profile.as_found:
            raise InputError(f"{node.name}: is to be left as found, so it cannot join our cloud. Set lab_cloud.")
        if profile.knobs.datapath == "dpdk" and not profile.knobs.hugepages:
            raise InputError(f'{node.name}: "{profile.name}" has no hugepages, and {NEEDS_HUGEPAGES}. Turn them on.')


def _check_switch(node: HostVars, profile: Profile) -> None:
    if profile.knobs.datapath == "afxdp":
        raise InputError(
            f'{node.name}: "{profile.name}" has datapath: afxdp, which Neutron cannot plug. Choose another.'
        )
    for knob in (it for it in SWITCH_KNOBS if node.cloud and it in profile.knobs.tuned):
        raise InputError(f'{node.name}: "{profile.name}" sets {knob}, and an existing cloud is not changed. Remove it.')


def _check_proofs(node: HostVars, topologies: Iterable[Topology]) -> None:
    for topology, direction in itertools.product(() if node.heavy_load_ok else topologies, DIRECTIONS):
        if (bps := 2 * topology.tenants * (slowest_bps(topology.functions, direction) or 0)) > HARMLESS_BPS:
            raise InputError(
                f"{node.name}: proving the shapers of {topology.name} sends {bps / 1e6:,.0f} Mbps, which could hurt "
                f"this cloud's tenants. Stay within {HARMLESS_BPS / 2e6:.0f} Mbps for all of them together, or set "
                "lab_heavy_load_ok: true."
            )


def check_controller(host: HostVars) -> None:
    if not (controller := host.controller):
        raise InputError(f"{host.name}: needs a cloud. Put one host in the group controller, or set lab_cloud.")
    for variable, address in (("lab_address", controller.address), ("lab_public_address", controller.public_address)):
        try:
            usable = not ipaddress.IPv4Address(address).is_unspecified
        except ValueError:
            usable = False
        if not usable:
            raise InputError(
                f'{controller.name}: {variable}: "{address}" is no IPv4 address of a host. '
                "Set it to the controller's management address."
            )


def check_release(name: str, facts: Facts) -> None:
    if (facts.distribution_id, facts.release, facts.systemd) != ("debian", "13", True):
        raise InputError(
            f"{name}: our cloud is built from Debian 13's packages, under systemd, and this is {facts.distribution}. "
            "Install Debian 13, or set lab_runtime: qemu."
        )


def check_shared_controller(machine: Machine, hosts: Sequence[HostVars]) -> None:
    """A controller that is also the tester's host would be tuned before its own play could refuse it."""
    controllers = {host.controller.name for host in hosts if host.on_cloud and not host.cloud and host.controller}
    if machine.vars.name in controllers:
        check_release(machine.vars.name, machine.facts)


def _check_router(node: HostVars) -> None:
    router = node.router
    if router.flavor and router.size:
        raise InputError(f"{node.name}: lab_router has both a flavor and a size. Keep one.")
    if router.places and not router.image:
        raise InputError(f"{node.name}: lab_router has places, but no image to stand there. Add it.")
    if router.image and not (router.template and (router.flavor or router.size)):
        raise InputError(
            f"{node.name}: lab_router.image also needs a template for the router's first configuration, and a "
            f"flavor or a size. See {manual('own-router')}."
        )


def check_load(node: HostVars, blocks: Iterable[Block]) -> None:
    trials = [trial for block in blocks for trial in block.trials] if node.cloud else []
    if any(trial.neighbour for trial in trials):
        raise InputError(f"{node.name}: nothing is started on a node of an existing cloud. Remove the neighbours.")
    for streams in (way for trial in trials for way in trial.traffic.by_direction().values() if not node.heavy_load_ok):
        pps, bps = sum(it.pps for it in streams), sum(it.pps * 8 * sum(it.sizes) / len(it.sizes) for it in streams)
        if pps > HARMLESS_PPS or bps > HARMLESS_BPS:
            raise InputError(
                f"{node.name}: the campaign sends {pps:,.0f} pps ({bps / 1e6:,.0f} Mbps), which could hurt this "
                f"cloud's tenants. Stay within {HARMLESS_PPS:,} pps and {HARMLESS_BPS / 1e6:.0f} Mbps each way, or set "
                "lab_heavy_load_ok: true."
            )
