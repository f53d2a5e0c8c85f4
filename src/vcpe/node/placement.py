"""Which CPU the tester, the switch's pollers and each router get."""

from collections.abc import Sequence

from vcpe.cpus.lscpu import Cpu, cores
from vcpe.cpus.plan import CpuPlan
from vcpe.model import Model


class Placement(Model):
    numa_node: int | None
    testers: tuple[int, ...]  # the first on each NUMA node serves the ports there
    tester_spins: bool
    pmds: tuple[int, ...]
    routers: tuple[int, ...]  # taken in turn
    companions: tuple[int, ...]  # for the vCPU of each guest that does not poll
    housekeeping: tuple[int, ...]
    to_isolate: tuple[int, ...]

    @property
    def tester(self) -> int:
        return self.testers[0]

    def router_cpu(self, index: int) -> int:
        return self.routers[index % len(self.routers)]

    def vcpu_cpus(self, index: int) -> tuple[int, int]:
        return self.companions[index % len(self.companions)], self.router_cpu(index)

    def routers_beside(self, index: int, router_count: int) -> int:
        return [*map(self.router_cpu, range(router_count))].count(self.router_cpu(index)) - 1

    def has_own_core(self, index: int, router_count: int) -> bool:
        pollers = [self.tester, *self.pmds, *map(self.router_cpu, range(router_count))]
        return pollers.count(self.router_cpu(index)) == 1


def place_by_plan(plan: CpuPlan) -> Placement:
    """On a server, which is either a node or the tester's host."""
    pairs = [plan.router_cpus(index) for index in range(plan.routers)]
    return Placement(
        numa_node=plan.nic_node,
        testers=plan.pmd,
        tester_spins=True,
        pmds=plan.pmd,
        routers=tuple(poller for poller, _ in pairs),
        companions=tuple(companion for _, companion in pairs),
        housekeeping=plan.housekeeping,
        to_isolate=plan.isolated,
    )


def place(cpus: Sequence[Cpu], pmd_count: int = 1) -> Placement:
    """Where all share one machine: one thread of each core, all on one NUMA node.

    The switch's pollers are the first to get cores of their own, as far as there are any. The tester's core depends
    on nothing but the machine: it is the same instrument for every profile and topology.
    """
    node = cpus[0].node
    *rest, pmd = (core[0] for core in cores(cpu for cpu in cpus if cpu.node == node))
    first, *spare = rest or [pmd]
    tester_spins = len(spare) >= 3
    free = spare[tester_spins:]
    kept = max(0, len(free) - pmd_count + 1)
    routers, pmds = tuple(free[:kept] or [first]), (*free[kept:], pmd)
    return Placement(
        numa_node=node,
        testers=(spare[0] if tester_spins else first,),
        tester_spins=tester_spins,
        pmds=pmds,
        routers=routers,
        companions=(first,),
        housekeeping=(first,),
        to_isolate=tuple(sorted({*pmds, *routers[:2]})),
    )
