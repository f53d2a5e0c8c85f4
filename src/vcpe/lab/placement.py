"""Which core the tester, the switch's poller and each router get when all share one machine."""

from collections.abc import Sequence

from vcpe.lab.facts import Cpu
from vcpe.model import Model


class Placement(Model):
    numa_node: int | None
    tester: int
    tester_spins: bool
    pmd: int
    routers: tuple[int, ...]  # taken in turn
    housekeeping: tuple[int, ...]

    def router_cpu(self, index: int) -> int:
        return self.routers[index % len(self.routers)]

    def has_own_core(self, index: int, router_count: int) -> bool:
        pollers = [self.tester, self.pmd, *map(self.router_cpu, range(router_count))]
        return pollers.count(self.router_cpu(index)) == 1


def place(cpus: Sequence[Cpu]) -> Placement:
    """One thread of each core, all on one NUMA node.

    The switch's poller never yields, so it is the first to get a core of its own. The tester's core depends
    on nothing but the machine: it is the same instrument for every profile and topology.
    """
    node = cpus[0].node
    first_threads: dict[int, int] = {}
    for cpu in cpus:
        if cpu.node == node:
            first_threads.setdefault(cpu.core, cpu.id)
    *rest, pmd = first_threads.values()
    first, *spare = rest or [pmd]
    tester_spins = len(spare) >= 3
    return Placement(
        numa_node=node,
        tester=spare[0] if tester_spins else first,
        tester_spins=tester_spins,
        pmd=pmd,
        routers=tuple(spare[1:] if tester_spins else spare or [first]),
        housekeeping=(first,),
    )
