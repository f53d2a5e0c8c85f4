"""What must hold beyond each knob's value. A check returns its findings, or None if it cannot tell."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from vcpe.audit.evidence import AuditEvidence
from vcpe.audit.observe import SeenVnf
from vcpe.audit.system import System, Task
from vcpe.cpus.lists import cpu_list
from vcpe.cpus.lscpu import cores
from vcpe.host.hugepages import missing_reserve
from vcpe.host.nics import BIFURCATED_DRIVERS, DPDK_DRIVER
from vcpe.runtimes.guests import POLLING_VCPU
from vcpe.spec.profiles import WITH_PMDS

Problems = list[str] | None

# A disk has a queue for each CPU that cannot be moved. It interrupts a CPU only for that CPU's own requests.
_DISK_QUEUE = re.compile(
    r"nvme\d+q[1-9]|virtio\d+-req|megasas\d*-msix|mp[ti][23]\w+-msix|smartpqi|hpsa\d+-msix|qla2xxx|lpfc"
)
_SHOWN_MAX = 8
_CPUS_OWN_THREAD = re.compile(r"(?:ksoftirqd|ktimers|irq_work|rcuc)/(\d+)")
_STALLS = {
    ("*/ignore_ce", "0"): "The kernel polls each CPU for corrected errors every five minutes. Boot with mce=ignore_ce.",
    ("*/kvmclock_periodic_sync", "Y"): (
        "KVM interrupts each vCPU every five minutes to set its clock. Boot with kvm.kvmclock_periodic_sync=0."
    ),
    ("*/ksm/run", "1"): "KSM merges pages, and interrupts the CPUs that use them. Write 0 to /sys/kernel/mm/ksm/run.",
}


@dataclass(frozen=True)
class AuditCheck:
    find: Callable[[AuditEvidence], Problems]
    applies: Callable[[AuditEvidence], object]


def _shortened(findings: list[str]) -> list[str]:
    more = len(findings) - _SHOWN_MAX
    return findings[:_SHOWN_MAX] + [f"There are {more} more of the same kind."] * (more > 0)


def queue_numa(evidence: AuditEvidence) -> Problems:
    switch = evidence.seen.switch
    if switch is None or switch.pollers is None:
        return None
    return [
        f"Queue {queue.number} of {queue.port} is on NUMA node {port.numa_node}, but CPU {poller.cpu} polls it from "
        f"node {poller.numa_node}. Give the switch a PMD on node {port.numa_node}."
        for poller in switch.pollers
        for queue in poller.queues
        if (port := switch.ports.get(queue.port)) and port.numa_node not in (None, poller.numa_node)
    ]


def queue_pinning(evidence: AuditEvidence) -> Problems:
    switch = evidence.seen.switch
    if switch is None or switch.pollers is None:
        return None
    # A PMD need not be isolated to have queues pinned to it.
    pinned = {(name, *pin) for name, port in switch.ports.items() for pin in port.pinned_queues}
    return [
        f"Queue {queue.number} of {queue.port} is not pinned, so the switch may move it. Set its pmd-rxq-affinity."
        for poller in switch.pollers
        for queue in poller.queues
        if not (poller.isolated or (queue.port, queue.number, poller.cpu) in pinned)
    ]


def queues_polled(evidence: AuditEvidence) -> Problems:
    switch = evidence.seen.switch
    if switch is None or switch.pollers is None or switch.polling is None:
        return None
    working = {cpu for cpu, polls in switch.polling.items() if polls}
    polled = {queue.port for poller in switch.pollers if poller.cpu in working for queue in poller.queues}
    # A vhost-user port has no queues until its guest comes, which the check of its socket reports.
    ports = [name for name, port in switch.ports.items() if port.type in WITH_PMDS or port.connected]
    return [f"No PMD polls {name}. See the switch's log." for name in ports if name not in polled]


def vhost_sockets(evidence: AuditEvidence) -> Problems:
    findings = []
    for name, port in evidence.seen.switch.ports.items() if evidence.seen.switch else ():
        if "vhost" not in port.type:
            continue
        if not port.connected:
            findings.append(f"{name} has no guest. Check that it runs, and that both ends may open its socket.")
        elif port.socket_mode is None:
            findings.append(f"The socket of {name} is gone, so the switch cannot reconnect. Restart its guest.")
        elif port.socket_mode & 0o002:
            findings.append(f"Any user may open {port.socket}, and reach the guest's memory. Run chmod o-w on it.")
    return findings


def nic_drivers(evidence: AuditEvidence) -> Problems:
    switch = evidence.seen.switch
    dpdk = switch and switch.datapath == "dpdk" if evidence.intent.unjudged else evidence.wanted.datapath == "dpdk"
    findings = [
        f"The port {given} is missing. Check the inventory." for given, nic in evidence.seen.ports.items() if not nic
    ]
    for nic in filter(None, evidence.seen.ports.values()):
        if nic.pci and nic.driver not in BIFURCATED_DRIVERS and (nic.driver == DPDK_DRIVER) != bool(dpdk):
            wanted = DPDK_DRIVER if dpdk else "its kernel driver"
            findings.append(f"{nic.pci} has {nic.driver or 'no driver'}, and should have {wanted}.")
    return findings


def hugepage_reserve(evidence: AuditEvidence) -> Problems:
    wanted_mb = evidence.intent.hugepages_mb
    return missing_reserve(evidence.seen.system.files, wanted_mb) if wanted_mb else None


def vcpus(evidence: AuditEvidence) -> Problems:
    findings, placement = [], evidence.intent.placement
    for router in evidence.seen.routers:
        planned = placement.vcpu_cpus(router.index) if placement and router.index is not None else None
        for number, task in enumerate(router.vcpus):
            if task.cpus != (planned[number],) if planned else len(task.cpus) > 1:
                wanted = f"CPU {planned[number]}" if planned else "one CPU"
                findings.append(f"vCPU {number} of {router.name} runs on {cpu_list(task.cpus)}, and not on {wanted}.")
    return findings


def _jobs(evidence: AuditEvidence) -> dict[Task, str]:
    jobs = {task: name for name, tasks in evidence.workers.items() for task in tasks}
    jobs |= {task: router.name for router in evidence.seen.routers for task in router.vcpus}
    return jobs | dict.fromkeys(evidence.switch_workers, "a PMD")


def _busy_cpus(evidence: AuditEvidence) -> dict[int, str]:
    if not evidence.intent.is_node and evidence.intent.placement:
        return dict.fromkeys(evidence.intent.placement.testers, "the tester")
    return {task.cpus[0]: job for task, job in _jobs(evidence).items() if len(task.cpus) == 1}


def siblings(evidence: AuditEvidence) -> Problems:
    jobs, findings = _busy_cpus(evidence), []
    for core in cores(evidence.seen.facts.cpus):
        busy = next((cpu for cpu in core if cpu in jobs), None)
        for cpu in sorted(set(core) - evidence.isolated) if busy is not None else ():
            whose = f"it runs {jobs[cpu]}" if cpu in jobs else f"its sibling {busy} runs {jobs[busy or 0]}"
            fix = "Add" if evidence.isolated.intersection(core) else "Move that to an isolated core, or add"
            findings.append(f"CPU {cpu} is not isolated, but {whose}. {fix} {cpu} to the isolated set.")
    return findings


def _stray_tasks(system: System, cpus: Collection[int], expected: Collection[int]) -> list[str]:
    """The scheduler moves nothing to an isolated CPU, so a wide affinity alone does no harm."""
    strays = [
        task
        for task in system.tasks
        if task.tid not in expected
        and (not task.in_kernel or (task.movable and len(task.cpus) > 1))
        and ((task.last_cpu in cpus and task.last_cpu in task.cpus) or set(task.cpus) <= set(cpus))
    ]
    return [
        f"{task.name} (task {task.tid}) is on isolated CPU "
        f"{task.last_cpu if task.last_cpu in task.cpus else cpu_list(task.cpus)}. Stop it, or move it with taskset."
        for task in strays
    ]


def _stray_irqs(system: System, cpus: Collection[int]) -> list[str]:
    return [
        f"IRQ {irq.number} ({irq.name}) goes to CPU {cpu_list(hit)}. Move it in /proc/irq/{irq.number}."
        for irq in system.irqs
        if (hit := set(irq.cpus) & set(cpus)) and not _DISK_QUEUE.match(irq.name)
    ]


def stray_tasks(evidence: AuditEvidence) -> Problems:
    expected = {task.tid for task in _jobs(evidence)}
    return _shortened(_stray_tasks(evidence.seen.system, evidence.isolated, expected))


def stray_irqs(evidence: AuditEvidence) -> Problems:
    system = evidence.seen.system
    return _shortened(_stray_irqs(system, evidence.intent.to_isolate | evidence.isolated)) if system.irqs else None


def priorities(evidence: AuditEvidence) -> Problems:
    """A real-time thread that polls never gives way to another of its own priority."""
    pollers = {task.cpus[0]: (task, job) for task, job in _jobs(evidence).items() if task.priority and task.cpus}
    return _shortened(
        [
            f"{task.name} has the real-time priority {task.priority}, so {job}, with {poller.priority}, can starve "
            f"it. Raise it with: chrt --fifo --pid {poller.priority + 1} {task.tid}"
            for task in evidence.seen.system.tasks
            if task.in_kernel and (own := _CPUS_OWN_THREAD.fullmatch(task.name)) and int(own[1]) in pollers
            for poller, job in [pollers[int(own[1])]]
            if task.priority <= poller.priority
        ]
    )


def periodic_stalls(evidence: AuditEvidence) -> Problems:
    return [finding for (path, value), finding in _STALLS.items() if evidence.seen.system.value(path) == value]


def pause_frames(evidence: AuditEvidence) -> Problems:
    return [
        f"{nic.name} has pause frames on, which turns loss into delay. Its driver must take: "
        f"ethtool --pause {nic.name} rx off tx off"
        for nic in evidence.seen.ports.values()
        if nic and ": on" in evidence.seen.platform.get(f"NIC {nic.pci} pause frames", "")
    ]


def _has_own_poller(router: SeenVnf) -> bool:
    return router.guest is not None and router.kind == "dpdk" and len(router.vcpus) > POLLING_VCPU


def guest_poller(evidence: AuditEvidence) -> Problems:
    findings = []
    for router in evidence.seen.routers:
        if not (_has_own_poller(router) and (guest := router.guest)):
            continue
        poller = guest.threads(min(guest.dpdk_pids()))[0]
        found = [f"the router runs on vCPU {cpu_list(poller.cpus)}."] * (poller.cpus != (POLLING_VCPU,))
        lacks = [name for name in ("isolated", "nohz_full") if POLLING_VCPU not in guest.cpu_set(name)]
        found += [f"vCPU {POLLING_VCPU} is not in the kernel's {name} set." for name in lacks]
        found += _stray_tasks(guest, [POLLING_VCPU], [poller.tid]) + _stray_irqs(guest, [POLLING_VCPU])
        findings += [f"Inside {router.name}: {finding}" for finding in found]
    return findings


def _has_pmds(evidence: AuditEvidence) -> object:
    return evidence.seen.switch and evidence.seen.switch.has_pmds


def _pinned(evidence: AuditEvidence) -> bool:
    return evidence.intent.unjudged or evidence.wanted.pinning


def _on_server(knob: str) -> Callable[[AuditEvidence], object]:
    def applies(evidence: AuditEvidence) -> object:
        if evidence.intent.unjudged:
            return evidence.isolated
        return getattr(evidence.wanted, knob) and not evidence.intent.local

    return applies


CHECKS = (
    AuditCheck(nic_drivers, lambda evidence: evidence.seen.ports),
    AuditCheck(pause_frames, lambda evidence: evidence.seen.ports),
    AuditCheck(hugepage_reserve, lambda e: e.wanted.hugepages and not (e.intent.local or e.intent.unjudged)),
    AuditCheck(queues_polled, _has_pmds),
    AuditCheck(queue_numa, lambda evidence: _has_pmds(evidence) and _pinned(evidence)),
    AuditCheck(queue_pinning, lambda evidence: _has_pmds(evidence) and _pinned(evidence)),
    AuditCheck(vhost_sockets, lambda e: e.seen.switch and any("vhost" in p.type for p in e.seen.switch.ports.values())),
    AuditCheck(
        vcpus, lambda evidence: _pinned(evidence) and any(it.vcpus and not it.domain for it in evidence.seen.routers)
    ),
    AuditCheck(guest_poller, lambda evidence: any(map(_has_own_poller, evidence.seen.routers))),
    AuditCheck(priorities, lambda evidence: any(task.priority for task in _jobs(evidence))),
    AuditCheck(periodic_stalls, _on_server("isolation")),
    AuditCheck(siblings, lambda evidence: _on_server("isolation")(evidence) and _busy_cpus(evidence)),
    AuditCheck(stray_tasks, lambda evidence: _on_server("isolation")(evidence) and evidence.isolated),
    AuditCheck(stray_irqs, _on_server("irq_affinity")),
)
