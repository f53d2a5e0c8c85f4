"""Reading each knob from the evidence. A knob that is off is the distribution's default, whatever that does."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from vcpe.audit import owner
from vcpe.audit.evidence import AuditEvidence
from vcpe.audit.observe import Lack
from vcpe.cpus.lists import cpu_list, parse_cpu_mask
from vcpe.host import cpu_idle
from vcpe.host.hugepages import pooled_kb
from vcpe.text import UNKNOWN, at_most, listed

NOT_RUNNING = "not running"


@dataclass(frozen=True)
class Reading:
    """What a knob was found to be (None if it cannot be read), and the reason if it cannot be otherwise here."""

    value: str | bool | None
    detail: str = ""
    reason: str | None = None


def _tally(values: list[str]) -> str:
    return ", ".join(f"{count} × {value}" for value, count in Counter(values).most_common())


def _booted_with(evidence: AuditEvidence, *parameters: str) -> bool:
    return set(parameters) <= set(evidence.seen.facts.boot_parameters)


def datapath(evidence: AuditEvidence) -> Reading:
    switch = evidence.seen.switch
    if switch is None:
        return Reading(NOT_RUNNING)
    if switch.datapath is None:
        return Reading("without ports" if switch.ours else None)
    stands_in = evidence.wanted.datapath == "kernel" and switch.datapath == "userspace"
    lacks_module = stands_in and not evidence.seen.facts.kernel_datapath
    slow = sorted(name for name, port in switch.ports.items() if port.type == "system" and switch.has_pmds)
    detail = f"for {listed(at_most(slow, 4))}; the other ports have PMDs" if slow else ""
    return Reading(switch.datapath, detail, "the kernel has no Open vSwitch module" if lacks_module else None)


def router(evidence: AuditEvidence) -> Reading:
    """A Linux router that does not forward is still one: the probe finds that, and says where."""
    kinds = {each.kind or UNKNOWN for each in evidence.seen.routers}
    return Reading(None if kinds == {UNKNOWN} else " and ".join(sorted(kinds)) or NOT_RUNNING)


def pinning(evidence: AuditEvidence) -> Reading:
    workers = evidence.workers
    if not workers:
        reason = "the kernel forwards every frame, so there is no thread to pin"
        return Reading(False, reason=reason if evidence.seen.routers else None)
    cpus = {name: {cpu for task in tasks for cpu in task.cpus} for name, tasks in workers.items()}
    detail = "; ".join(f"{name} on CPU {cpu_list(found) or 'none'}" for name, found in cpus.items())
    if not all(task.cpus for tasks in workers.values() for task in tasks):
        return Reading(None)
    if len(evidence.seen.facts.allowed_cpus) == 1 and evidence.intent.local:
        return Reading(False, detail, "the machine has one CPU")
    held = [len(task.cpus) == 1 for tasks in workers.values() for task in tasks]
    if not any(held):
        return Reading(False, detail)
    return Reading((all(held) and _as_planned(evidence, cpus)) or "not as planned", detail)


def _as_planned(evidence: AuditEvidence, cpus: dict[str, set[int]]) -> bool:
    placement, switch = evidence.intent.placement, evidence.seen.switch
    if placement is None:
        return True
    pmds = set(placement.pmds if switch and switch.has_pmds else placement.pmds[:1])
    return cpus.get("switch", pmds) == pmds and all(
        cpus[each.name] <= {*placement.routers, *placement.companions}
        if each.index is None
        else cpus[each.name] == {placement.router_cpu(each.index)}
        for each in evidence.seen.routers
        if each.name in cpus
    )


def hugepages(evidence: AuditEvidence) -> Reading:
    seen = evidence.seen
    booted = any(re.match(r"hugepages=(.*[,:])?0*[1-9]\d*(,|$)", word) for word in seen.facts.boot_parameters)
    if "mappings" in seen.lacks and (pooled_mb := pooled_kb(seen.system.files) // 1024):
        return Reading(None, f"{pooled_mb:,} MB in the pools" + ", and none from the boot" * (not booted))
    users = {"the switch": seen.switch.pid} if seen.switch and seen.switch.datapath == "dpdk" else {}
    users |= {each.name: each.pid for each in seen.routers if each.pid}
    # No total is told, since the switch maps a guest's pages once more for each of its ports.
    if mapping := [name for name, pid in users.items() if seen.system.hugepage_kb(pid)]:
        return Reading(len(mapping) == len(users) or "partly", f"mapped by {listed(mapping)}")
    value = "reserved, but unused" if booted and not evidence.intent.local else False
    unused = seen.routers and not users and evidence.wanted.hugepages
    return Reading(
        value, reason="nothing in this profile runs on DPDK" if unused else evidence.seen.no_hugepages_because
    )


def realtime_kernel(evidence: AuditEvidence) -> Reading:
    facts = evidence.seen.facts
    return Reading(None) if facts.kernel == UNKNOWN else Reading(facts.realtime, facts.kernel)


def isolation(evidence: AuditEvidence) -> Reading:
    """The kernel offloads RCU for each nohz_full CPU. Its threads for that tell nothing, as every CPU has one."""
    found = {"isolcpus": evidence.isolated, "nohz_full": evidence.seen.system.cpu_set("nohz_full")}
    undomained = owner.booted_cpus(evidence.seen.facts, "isolcpus") - evidence.isolated
    if not (any(found.values()) or undomained):
        return Reading(False)
    shown = {name: cpu_list(cpus) or "none" for name, cpus in found.items()}
    shown |= {"isolcpus": f"{cpu_list(undomained)} without domain"} if undomained and not evidence.isolated else {}
    detail = ", ".join(f"{name} {cpus}" for name, cpus in shown.items())
    wanted = evidence.intent.to_isolate or undomained.union(*found.values())
    return Reading(all(wanted <= cpus for cpus in found.values()) or "partly", detail)


def irq_affinity(evidence: AuditEvidence) -> Reading:
    masks = [evidence.seen.system.value(path) for path in ("/proc/irq/default_smp_affinity", "*/workqueue/cpumask")]
    if not (masks[0] and masks[1]):
        return Reading(None)
    online = evidence.seen.facts.cpu_ids
    irqs, queues = (set(parse_cpu_mask(mask or "")) & online for mask in masks)
    detail = f"IRQs on CPU {cpu_list(irqs)}, workqueues on {cpu_list(queues)}"
    # Isolation alone already keeps workqueues off its CPUs.
    if irqs == online and queues >= online - evidence.isolated:
        return Reading(False, detail)
    return Reading(not (evidence.intent.to_isolate or online - irqs) & (irqs | queues) or "partly", detail)


def iommu(evidence: AuditEvidence) -> Reading:
    kinds = evidence.seen.system.values("*/iommu_groups/*/type")
    return Reading(set(kinds) == {"identity"}, f"groups: {_tally(kinds) or 'none'}")


def polling_idle(evidence: AuditEvidence) -> Reading:
    if "cpu_settings" in evidence.seen.lacks:
        return Reading(_booted_with(evidence, "idle=poll"), "by the boot parameters")
    driver = evidence.seen.system.value("*/cpuidle/current_driver") or "none"
    value = _booted_with(evidence, "idle=poll") and (driver == "none" or "overridden")
    files, cpus = evidence.seen.system.files, evidence.seen.facts.cpus
    # Only an idle driver heeds the limit.
    awake = [it.id for it in cpus if driver != "none" and files.get(cpu_idle.LIMIT.format(it.id)) == cpu_idle.NO_DELAY]
    return Reading(value, f"idle driver: {driver}" + (f"; CPU {cpu_list(awake)} kept from halting" if awake else ""))


def fixed_frequency(evidence: AuditEvidence) -> Reading:
    governors = evidence.seen.system.values("*/scaling_governor")
    if not governors:
        return Reading(False, reason="the firmware or a hypervisor sets the clock rate, not the kernel")
    system = evidence.seen.system
    # The switch for all CPUs, where there is one, overrides each policy's.
    turbo = "0" in system.values("*/no_turbo") or "1" in (system.values("*/cpufreq/boost") or system.values("*/boost"))
    value = "performance" in governors and ((set(governors) == {"performance"} and not turbo) or "partly")
    return Reading(value, f"governors: {_tally(governors)}" + "; turbo is on" * turbo)


def tsc_clock(evidence: AuditEvidence) -> Reading:
    source = evidence.seen.system.value("*/current_clocksource")
    if source is None:
        return Reading(None)
    if not _booted_with(evidence, "clocksource=tsc"):
        return Reading(False, f"the kernel chose {source}")
    return Reading(source == "tsc" or "refused", f"the clock source is {source}")


def mitigations_off(evidence: AuditEvidence) -> Reading:
    states = evidence.seen.system.values("*/vulnerabilities/*")
    detail = f"{sum(state.startswith('Vulnerable') for state in states)} of {len(states)} flaws are open"
    return Reading(_booted_with(evidence, "mitigations=off"), detail if states else "")


def security_modules_off(evidence: AuditEvidence) -> Reading:
    loaded = evidence.seen.system.value("/sys/kernel/security/lsm") or ""
    active = sorted({"apparmor", "selinux"} & set(loaded.split(",")))
    asked = any(_booted_with(evidence, word) for word in ("security=none", "apparmor=0", "selinux=0"))
    return Reading(asked and not active, f"active: {', '.join(active) or 'neither'}" if loaded else "")


Rule = Callable[[AuditEvidence], Reading]
DATAPATH_RULES: tuple[Rule, ...] = (datapath, router, pinning, hugepages)
# A snapshot that lacks one of these leaves the knob unknown.
NEEDS: dict[Rule, tuple[Lack, ...]] = {
    datapath: ("switch",),
    router: ("tasks",),
    pinning: ("pmds", "vcpus"),
    iommu: ("iommu",),
    fixed_frequency: ("cpu_settings",),
}
HOST_RULES: tuple[Rule, ...] = (
    realtime_kernel,
    isolation,
    irq_affinity,
    iommu,
    polling_idle,
    fixed_frequency,
    tsc_clock,
    mitigations_off,
    security_modules_off,
)
