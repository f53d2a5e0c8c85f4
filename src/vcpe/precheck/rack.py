"""Whether an inventory's hosts can do what is asked of them, as far as needs no look at one."""

from collections.abc import Iterable, Sequence

from vcpe.cpus.plan import DoesNotFit
from vcpe.errors import InputError
from vcpe.precheck.room import check_cores
from vcpe.runtimes.table import RUNTIMES
from vcpe.spec.campaign import Campaign
from vcpe.spec.host_vars import HostVars
from vcpe.spec.inventory import Inventory
from vcpe.spec.plan import Block
from vcpe.spec.testbed import Step, check_agreement, check_testbed, node_for, own_steps

_FASTEST_LINK_BPS = 400e9


def hosts_in_play(inventory: Inventory, names: Sequence[str], measures: bool) -> list[HostVars]:
    hosts = [inventory.hosts[name] for name in names]
    for tester in (host for host in inventory.hosts.values() if host.is_tester and host.name not in names):
        if measures or any(host.on_cloud for host in hosts):
            raise InputError(f"--limit leaves out {tester.name}, the tester's host, which this needs. Add it there.")
    return hosts


def packages_beside_tester(campaign: Campaign) -> list[str]:
    """As sets of lab_packages."""
    neighbours, wan = {case.neighbour for case in campaign.cases} - {None, "none"}, campaign.wan
    needs = {"neighbours": neighbours, "tcp": wan, "simulator": wan and wan.simulate}
    return [packages for packages, needed in needs.items() if needed]


def check_rack(hosts: Sequence[HostVars], blocks: Sequence[Block] | None) -> None:
    check_testbed(hosts)
    check_plan(hosts, blocks)
    for node in (host for host in hosts if host.is_node):
        RUNTIMES[node.runtime].check_vars(node, own_steps(node, hosts, blocks))


def check_plan(hosts: Sequence[HostVars], blocks: Sequence[Block] | None) -> None:
    """What contradicts itself. A rack that only lacks its ports or its controller can still be planned for."""
    check_agreement(hosts)
    if any(trial.scenario for block in blocks or () for trial in block.trials):
        for host in (host for host in hosts if not host.local or host.is_container):
            raise InputError(f'{host.name}: a WAN is built only in the local lab. Run it with "-i local".')
    for block in blocks or ():
        node_for(block.profile, hosts)
    check_rate(blocks or (), _FASTEST_LINK_BPS, "the fastest link carries")
    for node in (host for host in hosts if host.is_node):
        steps = own_steps(node, hosts, blocks)
        if not (node.local or node.is_foreign):
            _check_cpus(node, steps)
        own = [it for it in blocks or () if node_for(it.profile, hosts) == node]
        RUNTIMES[node.runtime].check_load(node, own)
        if (node.is_foreign or node.is_container) and any(trial.trace for block in own for trial in block.trials):
            whose = "in a cloud that is not ours" if node.is_foreign else "a container"
            raise InputError(
                f"{node.name}: is {whose}, so its kernel cannot be traced. Take trace out of the campaign."
            )


def _check_cpus(node: HostVars, steps: Sequence[Step]) -> None:
    planned = [topology for profile, topology in steps if profile.knobs.need_cpu_plan]
    # Its own chain must fit too, wherever it has a plan or is about to get one.
    own = [node.topology] * bool(planned or node.cpus.routers is not None or node.cpus.vnf)
    try:
        room = node.cpus.most_routers()
    except DoesNotFit as refusal:
        raise InputError(f"{node.name}: lab_cpus: {refusal}") from None
    try:
        for topology in (*planned, *own):
            check_cores(room, RUNTIMES[node.runtime], topology)
    except DoesNotFit as refusal:
        raise InputError(f"{node.name}: {refusal}") from None


def check_rate(blocks: Iterable[Block], link_bps: float, what: str) -> None:
    """A search finds its own rate."""
    trials = (it for block in blocks for it in block.trials if not (it.search or it.share))
    for trial, streams in ((it, way) for it in trials for way in it.traffic.by_direction().values()):
        if (bps := sum(stream.wire_bps for stream in streams)) > 1.001 * link_bps:
            raise InputError(
                f"The campaign's rate comes to {bps / 1e6:,.0f} Mbit/s with the frames {trial.frame}, and {what} "
                f"{link_bps / 1e6:,.0f}. Lower it."
            )
