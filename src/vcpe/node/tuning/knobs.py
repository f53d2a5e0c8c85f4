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


_QUIETEN = """\
# Each NUMA node's memory threads start on that node's CPUs, isolated or not, and wake twice a second.
if [ "$1" = start ]; then
    for pid in $(grep -lE '^[0-9]+ [(]k(swapd|compactd)[0-9]+[)]' /proc/[0-9]*/stat 2>/dev/null | cut -d / -f 3); do
        taskset --pid --cpu-list {housekeeping} "$pid" >/dev/null
    done
    # For counting the firmware's interrupts.
    modprobe --quiet msr || true
fi
"""
_MOVE_IRQS = """\
# Some drivers place their own interrupts, whatever irqaffinity= says. The kernel refuses to move a managed one.
[ "$1" != start ] || for irq in /proc/irq/[0-9]*; do
    read -r cpu <"$irq/effective_affinity_list" || continue
    case " {each_isolated} " in
    *" $cpu "*) echo {housekeeping} >"$irq/smp_affinity_list" || true ;;
    esac
done 2>/dev/null
"""
_RAISE_KERNEL_THREADS = """\
# A vCPU that polls at real-time priority 1 would keep its CPU's timers and RCU from ever running.
undo=/run/vcpe-priorities
if [ "$1" = stop ]; then
    [ ! -e $undo ] || sh $undo
    rm -f $undo
elif [ ! -e $undo ]; then
    names="(ksoftirqd|ktimers|irq_work|rcuc)/($(echo {each_isolated} | tr ' ' '|'))|rcub/[0-9]+"
    grep -hsE "^[0-9]+ [(]($names)[)] . 2 " /proc/[0-9]*/stat | cut -d' ' -f1,2,40 | while read -r pid name earlier; do
        if [ "$earlier" = 0 ]; then policy=--other; else policy=--fifo; fi
        case $name in "(rcu"*) priority=4 ;; *) priority=2 ;; esac
        [ "$earlier" -lt $priority ] || continue
        echo "chrt $policy --pid $earlier $pid" >>$undo
        chrt --fifo --pid $priority "$pid"
    done
fi
"""
_WORKQUEUES = ("/sys/devices/virtual/workqueue/cpumask", "/sys/bus/workqueue/devices/writeback/cpumask")
_FULL_SPEED = {"governor": "performance", "energy_perf_bias": "performance", "min_perf_pct": "100", "no_turbo": "1"}
# no_turbo is intel_pstate's alone.
_NO_BOOST = dict.fromkeys(
    ("/sys/devices/system/cpu/cpufreq/boost", "/sys/devices/system/cpu/cpufreq/policy*/boost"), "0"
)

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
        (
            *("isolcpus=managed_irq,domain,{isolated}", "nohz_full={isolated}", "rcu_nocbs={isolated}", "skew_tick=1"),
            # Each of these, and of tuned's, would otherwise interrupt an isolated CPU now and then.
            *("mce=ignore_ce", "kvm.kvmclock_periodic_sync=0"),
        ),
        {
            "sysctl": {"vm.stat_interval": "300", "kernel.watchdog": "0", "kernel.numa_balancing": "0"},
            "sysfs": {"/sys/kernel/mm/ksm/run": "0"},
        },
        _QUIETEN,
    ),
    "irq_affinity": HostKnob(
        ("irqaffinity={housekeeping}",),
        {"sysfs": dict.fromkeys(_WORKQUEUES, "{housekeeping_mask}"), "irqbalance": {"banned_cpus": "{isolated}"}},
        _MOVE_IRQS,
    ),
    "hugepages": HostKnob(("default_hugepagesz={page_size}", "hugepagesz={page_size}", "hugepages={pages}")),
    # Without force_latency, tuned changes the C-states' limit with the load. This value limits nothing.
    "fixed_frequency": HostKnob(tuned={"cpu": _FULL_SPEED | {"force_latency": "2000000000"}, "sysfs": _NO_BOOST}),
}
# For Nova's real-time vCPUs, which poll. The kernel would stop each for 50 ms in every second.
_FOR_REALTIME_VCPUS = HostKnob(tuned={"sysctl": {"kernel.sched_rt_runtime_us": "-1"}}, script=_RAISE_KERNEL_THREADS)


def combine(knobs: Knobs, plan: CpuPlan | None, facts: Facts, on_cloud: bool = False) -> HostKnob:
    """All that are on, as one, with the plan's values in place."""
    on = [entry for name, entry in HOST_KNOBS.items() if getattr(knobs, name)]
    on += [_FOR_REALTIME_VCPUS] * (on_cloud and knobs.pinning and knobs.isolation)
    values = dict(knobs) | (_planned_values(plan, facts) if plan else {})
    sections: Sections = {}
    for name, settings in (section for entry in on for section in entry.tuned.items()):
        sections.setdefault(name, {}).update({key: text.format_map(values) for key, text in settings.items()})
    parameters = tuple(word.format_map(values) for entry in on for word in entry.parameters)
    script = "".join(entry.script.format_map(values) for entry in on)
    return HostKnob(parameters, sections, script, any(entry.realtime for entry in on))


def move_irqs_script(plan: CpuPlan, facts: Facts) -> str:
    """What tuned does as it starts, for a port that is raised later."""
    return "set -- start\n" + _MOVE_IRQS.format_map(_planned_values(plan, facts))


def _planned_values(plan: CpuPlan, facts: Facts) -> dict[str, str]:
    page_mb = hugepages.boot_page_mb(facts)
    counts = [f"{node}:{math.ceil(mb / page_mb)}" for node, mb in sorted(plan.hugepages_mb.items()) if mb]
    return {
        "isolated": cpu_list(plan.isolated),
        "each_isolated": " ".join(map(str, plan.isolated)),
        "housekeeping": cpu_list(plan.housekeeping),
        "housekeeping_mask": kernel_mask(plan.housekeeping),
        "page_size": "1G" if page_mb == 1024 else f"{page_mb}M",
        "pages": ",".join(counts) or "0",
    }
