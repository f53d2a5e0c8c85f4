"""What must hold beyond each knob's value. A check returns its findings, or None if it cannot tell."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from vcpe.audit.evidence import AuditEvidence
from vcpe.audit.observe import Lack, SeenVnf
from vcpe.audit.system import Irq, System, Task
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
_QUEUES_MAX = 1024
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
    needs: tuple[Lack, ...] = ()  # without one of these it may still find something, but never nothing


def shortened(findings: list[str]) -> list[str]:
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
    findings = [
        f"Queue {queue.number} of {queue.port} is not pinned, so the switch may move it. Set its pmd-rxq-affinity."
        for poller in switch.pollers
        for queue in poller.queues
        if not (poller.isolated or (queue.port, queue.number, poller.cpu) in pinned)
    ]
    return shortened(findings)


def queues_polled(evidence: AuditEvidence) -> Problems:
    switch = evidence.seen.switch
    if switch is None or switch.pollers is None or switch.polling is None:
        return None
    working = {cpu for cpu, polls in switch.polling.items() if polls}
    polled: dict[str, set[int]] = {}
    for queue in (queue for poller in switch.pollers if poller.cpu in working for queue in poller.queues):
        polled.setdefault(queue.port, set()).add(queue.number)
    # A vhost-user port has no queues until its guest comes, which the check of its socket reports.
    ports = [name for name, port in switch.ports.items() if port.type in WITH_PMDS or port.connected]
    findings = [f"No PMD polls {name}. See the switch's log." for name in ports if name not in polled]
    for name, port in switch.ports.items():
        if name in polled and (idle := set(range(min(port.queue_count or 0, _QUEUES_MAX))) - polled[name]):
            findings.append(
                f"No PMD polls queue {cpu_list(idle)} of {name}, so its frames are lost. Name each queue in "
                "pmd-rxq-affinity, or leave one PMD without pinned queues."
            )
    return shortened(findings)


def vhost_sockets(evidence: AuditEvidence) -> Problems:
    findings = []
    for name, port in evidence.seen.switch.ports.items() if evidence.seen.switch else ():
        if "vhost" not in port.type:
            continue
        if not port.connected:
            findings.append(f"{name} has no guest. Check that it runs, and that both ends may open its socket.")
        elif "sockets" in evidence.seen.lacks:
            continue
        elif port.socket_mode is None:
            findings.append(f"The socket of {name} is gone, so the switch cannot reconnect. Restart its guest.")
        elif port.socket_mode & 0o002:
            findings.append(f"Any user may open {port.socket}, and reach the guest's memory. Run chmod o-w on it.")
    return shortened(findings)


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
                fix = " For steady latency, pin it: in Nova, with hw:cpu_policy=dedicated." * evidence.intent.unjudged
                findings.append(
                    f"vCPU {number} of {router.name} runs on {cpu_list(task.cpus)}, and not on {wanted}.{fix}"
                )
    return shortened(findings)


def siblings(evidence: AuditEvidence) -> Problems:
    jobs, quiet, findings = evidence.busy, evidence.quiet, []
    for core in cores(evidence.seen.facts.cpus):
        busy = next((cpu for cpu in core if cpu in jobs), None)
        for cpu in sorted(set(core) - quiet) if busy is not None else ():
            whose = f"it runs {jobs[cpu]}" if cpu in jobs else f"its sibling {busy} runs {jobs[busy or 0]}"
            fix = "Add" if quiet.intersection(core) else "Move that to an isolated core, or add"
            findings.append(f"CPU {cpu} is not isolated, but {whose}. {fix} {cpu} to the isolated set.")
    return shortened(findings)


def _strays(system: System, cpus: Collection[int], expected: Collection[int]) -> list[Task]:
    """The scheduler moves nothing to an isolated CPU, so a wide affinity alone does no harm."""
    return [
        task
        for task in system.tasks
        if task.cpus
        and task.tid not in expected
        and (not task.in_kernel or (task.movable and len(task.cpus) > 1))
        and ((task.last_cpu in cpus and task.last_cpu in task.cpus) or set(task.cpus) <= set(cpus))
    ]


def strays(evidence: AuditEvidence, cpus: Collection[int]) -> list[Task]:
    return _strays(evidence.seen.system, cpus, {task.tid for task in evidence.jobs})


def _stray_text(task: Task) -> str:
    where = task.last_cpu if task.last_cpu in task.cpus else cpu_list(task.cpus)
    return f"{task.name} (task {task.tid}) is on isolated CPU {where}. Stop it, or move it with taskset."


def _stray_irqs(system: System, cpus: Collection[int]) -> list[str]:
    """A device's queues are told together. IRQ 0 is the timer that only the boot uses."""
    devices: dict[str, list[Irq]] = {}
    for irq in system.irqs:
        if not (
            set(irq.cpus).isdisjoint(cpus) or _DISK_QUEUE.match(irq.name) or (irq.number, irq.name) == (0, "timer")
        ):
            devices.setdefault(re.sub(r"[-_.:]?\d+(?=$|@)", "", irq.name), []).append(irq)
    findings = []
    for name, irqs in sorted(devices.items(), key=lambda it: -len(it[1])):
        hit, first = cpu_list(cpu for irq in irqs for cpu in irq.cpus if cpu in cpus), irqs[0]
        findings.append(
            f"{len(irqs)} IRQs of {name}, such as {first.number}, go to CPU {hit}. Move each in /proc/irq."
            if len(irqs) > 1
            else f"IRQ {first.number} ({first.name}) goes to CPU {hit}. Move it in /proc/irq/{first.number}."
        )
    return findings


def stray_tasks(evidence: AuditEvidence) -> Problems:
    """Those on a job's CPU come first."""
    found = sorted(strays(evidence, evidence.quiet), key=lambda task: task.last_cpu not in evidence.busy)
    return shortened([_stray_text(task) for task in found])


def stray_irqs(evidence: AuditEvidence) -> Problems:
    system = evidence.seen.system
    is_told = any(irq.cpus for irq in system.irqs)
    return shortened(_stray_irqs(system, evidence.intent.to_isolate | evidence.quiet)) if is_told else None


def priorities(evidence: AuditEvidence) -> Problems:
    """A real-time thread that polls never gives way to another of its own priority."""
    pollers = {task.cpus[0]: (task, job) for task, job in evidence.jobs.items() if task.priority and task.cpus}
    return shortened(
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
        found += [*map(_stray_text, _strays(guest, [POLLING_VCPU], [poller.tid])), *_stray_irqs(guest, [POLLING_VCPU])]
        findings += [f"Inside {router.name}: {finding}" for finding in found]
    return findings


def has_pmds(evidence: AuditEvidence) -> object:
    return evidence.seen.switch and evidence.seen.switch.has_pmds


def _has_vhost_ports(evidence: AuditEvidence) -> object:
    return evidence.seen.switch and any("vhost" in port.type for port in evidence.seen.switch.ports.values())


def _pinned(evidence: AuditEvidence) -> bool:
    return evidence.intent.unjudged or evidence.wanted.pinning


def _on_server(evidence: AuditEvidence, knob: str) -> object:
    if evidence.intent.unjudged:
        return evidence.is_dedicated
    return getattr(evidence.wanted, knob) and not evidence.intent.local


CHECKS = (
    AuditCheck(nic_drivers, lambda it: it.seen.ports),
    AuditCheck(pause_frames, lambda it: it.seen.ports),
    AuditCheck(hugepage_reserve, lambda it: it.wanted.hugepages and not (it.intent.local or it.intent.unjudged)),
    AuditCheck(queues_polled, has_pmds, ("switch",)),
    AuditCheck(queue_numa, lambda it: has_pmds(it) and _pinned(it), ("switch",)),
    AuditCheck(queue_pinning, lambda it: has_pmds(it) and _pinned(it), ("switch",)),
    AuditCheck(vhost_sockets, _has_vhost_ports, ("switch", "sockets")),
    AuditCheck(vcpus, lambda it: _pinned(it) and any(r.vcpus and not r.domain for r in it.seen.routers), ("vcpus",)),
    AuditCheck(guest_poller, lambda it: any(map(_has_own_poller, it.seen.routers))),
    AuditCheck(priorities, lambda it: any(task.priority for task in it.jobs), ("pmds", "vcpus")),
    AuditCheck(periodic_stalls, lambda it: _on_server(it, "isolation"), ("periodic_work",)),
    AuditCheck(siblings, lambda it: _on_server(it, "isolation") and it.busy, ("pmds", "vcpus")),
    AuditCheck(stray_tasks, lambda it: _on_server(it, "isolation") and it.quiet, ("threads",)),
    AuditCheck(stray_irqs, lambda it: _on_server(it, "irq_affinity") and (it.quiet or not it.intent.unjudged)),
)
