"""Advice for a node that others built: the rules that only such a node needs, and the harm of each rule's findings."""

import itertools
import re
from collections.abc import Callable, Iterable
from typing import get_args

from vcpe.audit import owner
from vcpe.audit.checks import AuditCheck, Problems, has_pmds, shortened, strays
from vcpe.audit.evidence import PMD, AuditEvidence
from vcpe.audit.system import RT_RUNTIME, Task
from vcpe.cpus.lists import cpu_list, parse_cpu_mask
from vcpe.cpus.lscpu import cores
from vcpe.records.audit import Advice, CheckState, Severity
from vcpe.text import at_most, listed

SATURATED_PERCENT = 90
_FAIR_SERVER_SINCE = (6, 12)


def quiet_cpus(evidence: AuditEvidence) -> Problems:
    return [
        "No CPU is set aside by isolcpus, nohz_full, rcu_nocbs, tuned or a cpuset, so any task or interrupt may delay "
        "a frame. If this node is to run VNFs, isolate whole cores for them."
    ] * (not evidence.quiet)


def scheduler(evidence: AuditEvidence) -> Problems:
    facts, system = evidence.seen.facts, evidence.seen.system
    guarded = evidence.isolated | owner.isolated_by_cpuset(facts, system) | owner.spared_by_services(facts, system)
    if not (cpus := evidence.quiet - guarded) or "tasks" in evidence.seen.lacks:
        return None if cpus else []
    return [
        f"CPU {cpu_list(cpus)} should be quiet, but the scheduler may run any service there: neither isolcpus with "
        "domain, nor systemd's affinity, nor a cpuset keeps them away. Set CPUAffinity in /etc/systemd/system.conf."
    ]


def timer_tick(evidence: AuditEvidence) -> Problems:
    cpus = evidence.quiet - evidence.seen.system.cpu_set("nohz_full")
    return [
        f"CPU {cpu_list(cpus)} should be quiet, but keeps its timer tick. Boot with "
        f"nohz_full={cpu_list(evidence.quiet)}, on a kernel that has CONFIG_NO_HZ_FULL."
    ] * bool(cpus)


def split_cores(evidence: AuditEvidence) -> Problems:
    """The check of siblings has the cores with a job."""
    quiet, idle = evidence.quiet, [it for it in cores(evidence.seen.facts.cpus) if evidence.busy.keys().isdisjoint(it)]
    split = {cpu for core in idle if set() < quiet.intersection(core) < set(core) for cpu in core}
    return [
        f"CPU {cpu_list(split & quiet)} should be quiet, but shares its core with CPU {cpu_list(split - quiet)}, which "
        "is not. Isolate both threads of a core, or neither."
    ] * bool(split)


def irq_default(evidence: AuditEvidence) -> Problems:
    if not (mask := evidence.seen.system.value("/proc/irq/default_smp_affinity")):
        return None
    cpus = evidence.quiet.intersection(parse_cpu_mask(mask))
    return [
        f"A new interrupt may go to quiet CPU {cpu_list(cpus)}, by /proc/irq/default_smp_affinity. Boot with "
        f"irqaffinity={cpu_list(evidence.seen.facts.cpu_ids - evidence.quiet)}, and ban those CPUs in irqbalance."
    ] * bool(cpus)


def cpu_frequency(evidence: AuditEvidence) -> Problems:
    slow: dict[str, list[int]] = {}
    for cpu in evidence.quiet | evidence.busy.keys():
        governor = evidence.seen.system.files.get(f"/sys/devices/system/cpu/cpufreq/policy{cpu}/scaling_governor")
        if governor not in (None, "performance"):
            slow.setdefault(str(governor), []).append(cpu)
    return [
        f"CPU {cpu_list(cpus)} has the governor {governor}, so its clock rate follows the load. Use performance."
        for governor, cpus in slow.items()
    ]


def _floats(task: Task) -> bool:
    return task.name.startswith("CPU ") and len(task.cpus) > 1


def shared_cpus(evidence: AuditEvidence) -> Problems:
    pinned: dict[int, set[str]] = {}
    for task, job in evidence.jobs.items():
        if len(task.cpus) == 1:
            vcpu = re.match(r"CPU \d+", task.name)
            pinned.setdefault(task.cpus[0], set()).add(f"v{vcpu[0]} of {job}" if vcpu else job)
    findings = [
        f"CPU {cpu} runs {listed(sorted(jobs))}, which stall each other. Pin each to a CPU of its own, and keep "
        "pmd-cpu-mask and Nova's cpu_dedicated_set apart."
        for cpu, jobs in sorted(pinned.items())
        if len(jobs) > 1
    ]
    # The scheduler moves nothing to an isolated CPU.
    exposed = {cpu for cpu, job in evidence.busy.items() if job == PMD} - evidence.isolated
    roaming = {job: exposed.intersection(task.cpus) for task, job in evidence.jobs.items() if _floats(task)}
    return shortened(
        findings
        + [
            f"The vCPUs of {job} may run on CPU {cpu_list(cpus)}, where a PMD polls. Take that out of their set, which "
            "in Nova is cpu_shared_set."
            for job, cpus in roaming.items()
            if cpus
        ]
    )


def shared_cores(evidence: AuditEvidence) -> Problems:
    busy = evidence.busy
    return shortened(
        [
            f"A PMD on CPU {pmd} shares its core with {busy[other]} on CPU {other}, so each slows the other. "
            "Give the PMDs whole cores."
            for core in cores(evidence.seen.facts.cpus)
            for pmd, other in itertools.permutations(core, 2)
            if busy.get(pmd) == PMD and busy.get(other, PMD) != PMD
        ]
    )


def slow_ports(evidence: AuditEvidence) -> Problems:
    ports = evidence.seen.switch.slow_ports if evidence.seen.switch else {}
    named = listed(at_most((f"{name} ({kind})" for name, kind in sorted(ports.items())), 8) or [""])
    return [
        f"No PMD polls {named} on a DPDK bridge. The switch's main thread reads such a port, and a PMD makes a system "
        "call for each frame to it. Use a DPDK or vhost-user port, or carry that traffic on a kernel bridge."
    ] * bool(ports)


def pmd_load(evidence: AuditEvidence) -> Problems:
    pollers = evidence.seen.switch.pollers if evidence.seen.switch else None
    findings = [
        f"The PMD on CPU {it.cpu} is {it.load_percent} % busy with {listed(sorted({q.port for q in it.queues}))}, so "
        "frames queue. Spread its queues over more PMDs."
        for it in pollers or ()
        if it.queues and (it.load_percent or 0) >= SATURATED_PERCENT
    ]
    is_told = pollers is not None and all(it.load_percent is not None for it in pollers if it.queues)
    return shortened(findings) or ([] if is_told else None)


def pmd_sleeps(evidence: AuditEvidence) -> Problems:
    cpus = evidence.seen.switch.sleeping if evidence.seen.switch else None
    if not cpus:
        return None if cpus is None else []
    return [
        f"The PMD on CPU {cpu_list(cpus)} sleeps when it has little to do, and a frame waits for it to wake. Unless "
        "that trade is meant, remove pmd-sleep-max or pmd-maxsleep from the switch's other_config."
    ]


def rt_throttling(evidence: AuditEvidence) -> Problems:
    if (runtime := evidence.seen.system.value(RT_RUNTIME)) is None:
        return None
    jobs = sorted({job for task, job in evidence.jobs.items() if task.priority})
    return [
        f"kernel.sched_rt_runtime_us is {runtime}, so the kernel may stop the real-time threads of "
        f"{listed(at_most(jobs, 8))} for the rest of each period. Set it to -1."
    ] * (runtime != "-1")


def _if_unjudged(applies: Callable[[AuditEvidence], object]) -> Callable[[AuditEvidence], object]:
    return lambda it: it.intent.unjudged and it.intent.is_node and it.seen.facts.known and applies(it)


CHECKS = (
    AuditCheck(quiet_cpus, _if_unjudged(lambda _: True)),
    AuditCheck(scheduler, _if_unjudged(lambda it: it.quiet)),
    AuditCheck(timer_tick, _if_unjudged(lambda it: it.quiet)),
    AuditCheck(split_cores, _if_unjudged(lambda it: it.quiet)),
    AuditCheck(irq_default, _if_unjudged(lambda it: it.quiet)),
    AuditCheck(cpu_frequency, _if_unjudged(lambda it: it.is_dedicated), ("cpu_settings",)),
    AuditCheck(shared_cpus, _if_unjudged(lambda it: it.busy), ("pmds", "vcpus")),
    AuditCheck(shared_cores, _if_unjudged(has_pmds), ("pmds", "vcpus")),
    AuditCheck(slow_ports, _if_unjudged(has_pmds), ("switch",)),
    AuditCheck(pmd_load, _if_unjudged(has_pmds), ("switch",)),
    AuditCheck(pmd_sleeps, _if_unjudged(has_pmds), ("switch",)),
    AuditCheck(rt_throttling, _if_unjudged(lambda it: any(task.priority for task in it.jobs)), ("pmds", "vcpus")),
)


def _has_kernel_port(evidence: AuditEvidence) -> bool:
    return bool(evidence.seen.switch and "system" in evidence.seen.switch.slow_ports.values())


def _throttles_always(evidence: AuditEvidence) -> bool:
    """Later kernels stop a real-time thread only for another that waits, unless they schedule groups."""
    return tuple(map(int, re.findall(r"\d+", evidence.seen.facts.kernel)[:2])) < _FAIR_SERVER_SINCE


def _has_open_socket(evidence: AuditEvidence) -> bool:
    return bool(evidence.seen.switch and any((it.socket_mode or 0) & 2 for it in evidence.seen.switch.ports.values()))


def _either(worse: Severity, when: Callable[[AuditEvidence], object], otherwise: Severity) -> "_Harm":
    return lambda evidence: worse if when(evidence) else otherwise


_Harm = Severity | Callable[[AuditEvidence], Severity]
# Within a severity, the worst come first.
HARMS: dict[str, _Harm] = {
    "queues_polled": "severe",
    "shared_cpus": "severe",
    "priorities": "severe",
    "rt_throttling": _either("severe", _throttles_always, "minor"),
    "pmd_load": "severe",
    "slow_ports": _either("severe", _has_kernel_port, "moderate"),
    "siblings": _either("severe", lambda it: it.busy.keys() - it.quiet, "moderate"),
    "stray_tasks": _either("severe", lambda it: strays(it, it.busy.keys() & it.quiet), "minor"),
    "scheduler": _either("severe", lambda it: it.busy, "moderate"),
    "stray_irqs": "moderate",
    "guest_poller": "moderate",
    "shared_cores": "moderate",
    "split_cores": "moderate",
    "queue_numa": "moderate",
    "pmd_sleeps": "moderate",
    "timer_tick": "moderate",
    "cpu_frequency": "moderate",
    "nic_drivers": "moderate",
    "vcpus": _either("moderate", lambda it: it.is_dedicated, "minor"),
    "periodic_stalls": _either("moderate", lambda it: it.seen.system.value("*/ksm/run") == "1", "minor"),
    "vhost_sockets": _either("moderate", _has_open_socket, "minor"),
    "quiet_cpus": _either("moderate", lambda it: it.busy, "minor"),
    "irq_default": "minor",
    "pause_frames": "minor",
    "queue_pinning": "minor",
}


def advise(evidence: AuditEvidence, checks: Iterable[CheckState]) -> tuple[Advice, ...]:
    """One piece for each rule that has findings and judged none of them, in order of harm."""
    findings = {check.name: check.findings for check in checks if check.state == "recorded" and check.findings}
    advice = [
        Advice(rule=rule, severity=harm(evidence) if callable(harm) else harm, text="\n".join(findings[rule]))
        for rule, harm in HARMS.items()
        if rule in findings
    ]
    return tuple(sorted(advice, key=lambda it: get_args(Severity).index(it.severity)))
