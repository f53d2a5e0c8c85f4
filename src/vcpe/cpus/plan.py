"""Which CPUs of a server keep house, poll the switch's ports and run the routers. docs/cpu-plan.md has the rules."""

import math
from collections.abc import Sequence
from typing import Annotated

from pydantic import BeforeValidator, ConfigDict, NonNegativeInt

from vcpe.cpus.lists import cpu_list, cpu_mask, parse_cpu_list
from vcpe.cpus.lscpu import Core, Cpu, cores, numa_nodes
from vcpe.model import Model
from vcpe.text import counted, listed

SERVER_SWITCH_MB = 1024
SERVER_VNF_MB = 1024
ROUTER_THREADS = 2  # one polls, and one runs the guest's own system
USUAL_ROUTERS = 2
# The favoured cores of one kind run about 4 % faster than the rest; efficiency cores about 20 % slower.
_SAME_KIND = 0.88


def _as_cpus(value: object) -> object:
    return parse_cpu_list(",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)) or None


CpuSet = Annotated[tuple[int, ...] | None, BeforeValidator(lambda value: None if value is None else _as_cpus(value))]


class DoesNotFit(ValueError):
    pass


class Overrides(Model):
    """What a user sets in place of the planner's choice."""

    model_config = ConfigDict(extra="forbid")

    routers: NonNegativeInt | None = None
    housekeeping: CpuSet = None
    pmd: CpuSet = None
    vnf: CpuSet = None
    isolated: CpuSet = None
    hugepages_mb: dict[NonNegativeInt, NonNegativeInt] = {}

    def most_routers(self) -> int:
        """On a machine of any size. It refuses sets that contradict each other."""
        for one, other in (("pmd", "vnf"), *(("housekeeping", name) for name in ("pmd", "vnf", "isolated"))):
            if both := set(getattr(self, one) or ()) & set(getattr(self, other) or ()):
                raise DoesNotFit(f"CPU {cpu_list(both)} is in both {one} and {other}. Take it out of one.")
        least = 1 if self.routers is None else self.routers
        if self.vnf and (short := least * ROUTER_THREADS - len(self.vnf)) > 0:
            raise DoesNotFit(
                f"vnf is {counted(short, 'CPU')} short: each router takes {ROUTER_THREADS}. "
                "Add to it, or plan for fewer routers."
            )
        if self.routers is not None:
            return self.routers
        return min(USUAL_ROUTERS, len(self.vnf) // ROUTER_THREADS) if self.vnf else USUAL_ROUTERS


class CpuPlan(Model):
    nic_node: int
    routers: int
    housekeeping: tuple[int, ...]
    pmd: tuple[int, ...]
    vnf: tuple[int, ...]
    isolated: tuple[int, ...]
    pmd_cpu_mask: str
    hugepages_mb: dict[int, int]
    notes: tuple[str, ...] = ()

    def router_cpus(self, index: int) -> tuple[int, int]:
        """The CPU that polls, and the one beside it. `vnf` is in the order of cores."""
        first = index * (len(self.vnf) // self.routers)
        return self.vnf[first], self.vnf[first + 1]


def plan_cpus(cpus: Sequence[Cpu], nic_node: int | None, overrides: Overrides) -> CpuPlan:
    """What is not given, it chooses: two routers or else one, on the first NUMA node with room for them."""
    nodes = sorted(set(numa_nodes(cpus).values()))
    if nic_node is not None and nic_node not in nodes:
        raise DoesNotFit(
            f"NUMA node {nic_node} has no online CPU, or no memory. Those that have both: {listed(nodes)}."
        )
    _check_overrides(cpus, overrides, nodes)
    refusals, most = [], overrides.most_routers()
    for routers in range(most, 0, -1) if overrides.routers is None else [most]:
        for node in nodes if nic_node is None else [nic_node]:
            try:
                plan = _plan(cpus, node, routers, overrides)
            except DoesNotFit as refusal:
                refusals.append((routers, refusal))
                continue
            notes = list(plan.notes)
            if nic_node is None and len(nodes) > 1:
                notes.append(f"The NICs' NUMA node is not known, so this plan takes node {node}.")
            if overrides.routers is None and routers < USUAL_ROUTERS:
                notes.append("There is room for one router only, so no chain can be measured.")
            return plan.model_copy(update={"notes": tuple(notes)})
    raise min(refusals, key=lambda refusal: refusal[0])[1]


def _check_overrides(cpus: Sequence[Cpu], overrides: Overrides, nodes: list[int]) -> None:
    given = {name: set(getattr(overrides, name) or ()) for name in ("housekeeping", "pmd", "vnf", "isolated")}
    first_core = set(cores(cpus)[0])
    for name, chosen_cpus in given.items():
        if absent := chosen_cpus - {cpu.id for cpu in cpus}:
            raise DoesNotFit(f"{name} names CPU {cpu_list(absent)}, which is absent or offline. Take it out.")
        if name != "housekeeping" and (first := chosen_cpus & first_core):
            raise DoesNotFit(
                f"{name} names CPU {cpu_list(first)} of the first core, which the kernel needs. Take it out."
            )
    if given["housekeeping"] and (first := first_core - given["housekeeping"]):
        raise DoesNotFit(f"housekeeping lacks CPU {cpu_list(first)} of the first core, which the kernel needs. Add it.")
    if absent := set(overrides.hugepages_mb) - set(nodes):
        raise DoesNotFit(
            f"hugepages are set for NUMA node {listed(sorted(absent))}, which has no CPU or no memory. Take it out."
        )


def _free_cores(cpus: Sequence[Cpu], node: int, overrides: Overrides) -> tuple[list[Core], int]:
    """The node's cores that a poller may have, the fastest kind first, and how many more are of a lesser kind."""
    unknown_mhz, node_of = max(cpu.max_mhz or 1 for cpu in cpus), numa_nodes(cpus)
    mhz = {cpu.id: cpu.max_mhz or unknown_mhz for cpu in cpus}
    on_node = [core for core in cores(cpus)[1:] if node_of.get(core[0]) == node]
    threads = max(map(len, on_node), default=0)
    tops = _top_clocks([mhz[core[0]] for core in on_node if len(core) == threads])
    taken = {*(overrides.housekeeping or ()), *(overrides.pmd or ()), *(overrides.vnf or ())}
    free = [core for core in on_node if not taken & set(core) and set(core) <= set(overrides.isolated or core)]
    best = [
        core
        for top in tops[:-1] or tops
        for core in free
        if len(core) == threads and _SAME_KIND * top <= mhz[core[0]] <= top
    ]
    return best, len(free) - len(best)


def _top_clocks(rates_mhz: Sequence[float]) -> list[float]:
    """Of each kind of core, the fastest first."""
    tops: list[float] = []
    for rate in sorted(rates_mhz, reverse=True):
        tops += [rate] * (not tops or rate < _SAME_KIND * tops[-1])
    return tops


def _plan(cpus: Sequence[Cpu], node: int, routers: int, overrides: Overrides) -> CpuPlan:
    free, lesser = _free_cores(cpus, node, overrides)
    threads = len(free[0]) if free else max(map(len, cores(cpus)))
    for_pmd = 0 if overrides.pmd else 1
    for_vnf = 0 if overrides.vnf else routers * math.ceil(ROUTER_THREADS / threads)
    if (short := for_pmd + for_vnf - len(free)) > 0:
        needs = ["1 for polling"] * for_pmd + [f"{for_vnf} for {counted(routers, 'router')}"] * bool(for_vnf)
        barred = ["the machine's first core"] * (numa_nodes(cpus).get(cpus[0].id) == node)
        barred += [f"{counted(lesser, 'core')} with fewer threads or a slower clock"] * bool(lesser)
        raise DoesNotFit(
            f"NUMA node {node} is {counted(short, 'core')} short: the plan needs {listed(needs)}, and the node has "
            f"{len(free)} free{f', not counting {listed(barred)}' if barred else ''}. "
            "Plan for fewer routers, move the NICs to another node, or set the CPUs yourself."
        )
    pmd = overrides.pmd or free[0]
    chosen = overrides.vnf or [cpu for core in free[for_pmd : for_pmd + for_vnf] for cpu in core]
    vnf = tuple(cpu for core in cores(cpus) for cpu in core if cpu in chosen)
    isolated = _isolated(cpus, overrides, pmd, vnf)
    housekeeping = overrides.housekeeping or tuple(cpu.id for cpu in cpus if cpu.id not in isolated)
    if left_out := {cpu.id for cpu in cpus} - isolated - set(housekeeping):
        raise DoesNotFit(f"CPU {cpu_list(left_out)} is in neither housekeeping nor isolated. Add it to one.")
    return CpuPlan(
        nic_node=node,
        routers=routers,
        housekeeping=housekeeping,
        pmd=pmd,
        vnf=vnf,
        isolated=tuple(sorted(isolated)),
        pmd_cpu_mask=cpu_mask(pmd),
        hugepages_mb=_hugepages_mb(cpus, node, pmd, vnf, routers) | overrides.hugepages_mb,
        notes=tuple(_doubts(cpus, node, pmd, vnf)),
    )


def _isolated(cpus: Sequence[Cpu], overrides: Overrides, pmd: Core, vnf: Core) -> set[int]:
    jobs = dict.fromkeys(vnf, "a router") | dict.fromkeys(pmd, "a PMD")
    busy = [core for core in cores(cpus) if jobs.keys() & set(core)]
    isolated = {cpu for core in busy for cpu in core}
    if overrides.isolated or overrides.housekeeping:
        isolated = set(overrides.isolated or {cpu.id for cpu in cpus} - set(overrides.housekeeping or ()))
    for core in busy:
        worker = next(cpu for cpu in core if cpu in jobs)
        for cpu in set(core) - isolated:
            whose = f"it runs {jobs[cpu]}" if cpu in jobs else f"its sibling {worker} runs {jobs[worker]}"
            fix = f"Add {cpu} to the isolated set" if overrides.isolated else f"Take {cpu} out of housekeeping"
            raise DoesNotFit(f"CPU {cpu} is not isolated, but {whose}. {fix}.")
    return isolated


def _hugepages_mb(cpus: Sequence[Cpu], node: int, pmd: Core, vnf: Core, routers: int) -> dict[int, int]:
    """Open vSwitch keeps a new vhost-user port's buffers on its main thread's node, so that node needs some too."""
    node_of = {cpu.id: node for cpu in cpus} | numa_nodes(cpus)
    routers_on = [node_of[vnf[index * (len(vnf) // routers)]] for index in range(routers)]
    switch_on = {node, node_of[cpus[0].id], *routers_on, *(node_of[cpu] for cpu in pmd)}
    return {
        each: SERVER_SWITCH_MB * (each in switch_on) + SERVER_VNF_MB * routers_on.count(each)
        for each in sorted(set(node_of.values()))
    }


def _doubts(cpus: Sequence[Cpu], node: int, pmd: Core, vnf: Core) -> list[str]:
    notes = []
    node_of = numa_nodes(cpus)
    if without := [cpu.id for cpu in cpus if cpu.id not in node_of]:
        notes.append(f"CPU {cpu_list(without)} is in no NUMA node with memory, and gets a job only if you name it.")
    if len(_top_clocks([cpu.max_mhz for cpu in cpus if cpu.max_mhz and cpu.id in (*pmd, *vnf)])) > 1:
        notes.append("The pollers' cores are of more than one speed.")
    if far := [cpu for cpu in (*pmd, *vnf) if node_of.get(cpu) != node]:
        notes.append(f"CPU {cpu_list(far)} is not on the NICs' NUMA node, {node}, so frames cross between nodes.")
    if shared := [cpu for core in cores(cpus) if set(core) & set(pmd) and set(core) & set(vnf) for cpu in core]:
        notes.append(f"A PMD and a router share the core of CPU {cpu_list(shared)}, and slow each other.")
    return notes
