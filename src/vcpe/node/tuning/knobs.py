"""What each knob asks of a server. A name in braces comes from the CPU plan."""

import math
from dataclasses import dataclass, field

from vcpe.cpus.lists import cpu_list, kernel_mask
from vcpe.cpus.plan import CpuPlan
from vcpe.host import hugepages
from vcpe.records.facts import Facts
from vcpe.spec.profiles import Knobs

Sections = dict[str, dict[str, str]]  # of tuned.conf


@dataclass(frozen=True)
class HostKnob:
    parameters: tuple[str, ...] = ()
    tuned: Sections = field(default_factory=dict)
    script: str = ""  # tuned runs it with "start" or "stop"
    realtime: bool = False


_MOVE_MEMORY_THREADS = """\
# Each NUMA node's memory threads start on that node's CPUs, isolated or not, and wake twice a second.
[ "$1" = start ] || exit 0
for pid in $(grep -lE '^[0-9]+ [(]k(swapd|compactd)[0-9]+[)]' /proc/[0-9]*/stat 2>/dev/null | cut -d / -f 3); do
    taskset --pid --cpu-list {housekeeping} "$pid" >/dev/null
done
"""
_WORKQUEUES = ("/sys/devices/virtual/workqueue/cpumask", "/sys/bus/workqueue/devices/writeback/cpumask")
_FULL_SPEED = {"governor": "performance", "energy_perf_bias": "performance", "min_perf_pct": "100", "no_turbo": "1"}

# In the order of the kernel's command line. Another order would reboot every tuned server.
HOST_KNOBS = {
    "realtime_kernel": HostKnob(realtime=True),
    "iommu": HostKnob(("intel_iommu=on", "iommu=pt")),
    "polling_idle": HostKnob(("idle=poll",)),
    "tsc_clock": HostKnob(("clocksource=tsc", "tsc=reliable")),
    "mitigations_off": HostKnob(("mitigations=off",)),
    # Debian's kernel ignores selinux=0, and starts SELinux when only AppArmor is turned off.
    "security_modules_off": HostKnob(("security=none",)),
    "isolation": HostKnob(
        ("isolcpus=managed_irq,domain,{isolated}", "nohz_full={isolated}", "rcu_nocbs={isolated}", "skew_tick=1"),
        # Each of these would otherwise interrupt an isolated CPU now and then.
        {"sysctl": {"vm.stat_interval": "300", "kernel.watchdog": "0", "kernel.numa_balancing": "0"}},
        _MOVE_MEMORY_THREADS,
    ),
    "irq_affinity": HostKnob(
        ("irqaffinity={housekeeping}",),
        {"sysfs": dict.fromkeys(_WORKQUEUES, "{housekeeping_mask}"), "irqbalance": {"banned_cpus": "{isolated}"}},
    ),
    "hugepages": HostKnob(("default_hugepagesz={page_size}", "hugepagesz={page_size}", "hugepages={pages}")),
    # Without force_latency, tuned changes the C-states' limit with the load. This value limits nothing.
    "fixed_frequency": HostKnob(tuned={"cpu": _FULL_SPEED | {"force_latency": "2000000000"}}),
}


def combine(knobs: Knobs, plan: CpuPlan | None, facts: Facts) -> HostKnob:
    """All that are on, as one, with the plan's values in place."""
    on = [entry for name, entry in HOST_KNOBS.items() if getattr(knobs, name)]
    values = dict(knobs) | (_planned_values(plan, facts) if plan else {})
    sections: Sections = {}
    for name, settings in (section for entry in on for section in entry.tuned.items()):
        sections.setdefault(name, {}).update({key: text.format_map(values) for key, text in settings.items()})
    parameters = tuple(word.format_map(values) for entry in on for word in entry.parameters)
    script = "".join(entry.script.format_map(values) for entry in on)
    return HostKnob(parameters, sections, script, any(entry.realtime for entry in on))


def _planned_values(plan: CpuPlan, facts: Facts) -> dict[str, str]:
    page_mb = hugepages.boot_page_mb(facts)
    counts = [f"{node}:{math.ceil(mb / page_mb)}" for node, mb in sorted(plan.hugepages_mb.items()) if mb]
    return {
        "isolated": cpu_list(plan.isolated),
        "housekeeping": cpu_list(plan.housekeeping),
        "housekeeping_mask": kernel_mask(plan.housekeeping),
        "page_size": "1G" if page_mb == 1024 else f"{page_mb}M",
        "pages": ",".join(counts) or "0",
    }
