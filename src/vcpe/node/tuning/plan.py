"""All that a profile asks of a server, and the refusals that come before any change."""

import itertools
from collections.abc import Sequence

from vcpe.cpus.lists import cpu_list, kernel_mask
from vcpe.errors import InputError
from vcpe.host import nics
from vcpe.model import Model
from vcpe.node.machine import Machine
from vcpe.node.tuning import boot
from vcpe.node.tuning.boot import Boot, Loader
from vcpe.spec.profiles import Knobs, Profile
from vcpe.text import counted, listed

# What a NUMA node keeps for the kernel and for ordinary processes.
_RESERVE_MB = 512

Sections = dict[str, dict[str, str]]


class Tuning(Model):
    boot: Boot
    needs_entry: bool
    reboot: bool
    tuned: Sections  # of tuned.conf; empty where tuned has nothing to do
    dpdk_cards: tuple[str, ...]
    packages: tuple[str, ...]


def plan_tuning(machine: Machine, loader: Loader, profile: Profile) -> Tuning:
    knobs, facts = profile.knobs, machine.facts
    wanted = boot.plan_boot(knobs, machine.plan_for(knobs), facts)
    cards = [nic for nic in machine.cabled if knobs.datapath == "dpdk" and nic.driver not in nics.BIFURCATED_DRIVERS]
    addresses = tuple(nic.pci for nic in cards if nic.pci)
    if cause := boot.refusal(wanted, loader, facts) or _refusal(machine, loader, knobs, addresses):
        raise InputError(f"{machine.vars.name}: {cause}")
    sections = _tuned_sections(machine, knobs)
    packages = {"linux-image-rt-amd64": wanted.realtime, "tuned": sections, "driverctl": addresses}
    return Tuning(
        boot=wanted,
        needs_entry=boot.needs_entry(wanted, loader),
        reboot=not boot.is_running(wanted, facts),
        tuned=sections,
        dpdk_cards=addresses,
        packages=tuple(name for name, needed in packages.items() if needed),
    )


def _refusal(machine: Machine, loader: Loader, knobs: Knobs, addresses: Sequence[str]) -> str | None:
    if (knobs.iommu or addresses) and not loader.iommu_tables:
        return "the firmware offers no IOMMU, which DPDK's ports need. Turn on VT-d or AMD-Vi in its setup."
    for nic in machine.cabled:
        if nic.pci in addresses and (others := set(nic.group_mates) - set(addresses)):
            return (
                f"{nic.pci} shares its IOMMU group with {listed(sorted(others))}, so DPDK cannot have it alone. "
                "Use both ports of that card, or move it to another slot."
            )
    plan = machine.plan_for(knobs)
    for node, wanted_mb in plan.hugepages_mb.items() if plan and knobs.hugepages else ():
        if wanted_mb and (short_mb := wanted_mb + _RESERVE_MB - machine.facts.memory_mb.get(node, 0)) > 0:
            return (
                f"NUMA node {node} is {short_mb:,} MB short for {wanted_mb:,} MB of hugepages. "
                "Add memory to it, or lower lab_cpus.routers."
            )
    return None


def _tuned_sections(machine: Machine, knobs: Knobs) -> Sections:
    sections: Sections = {}
    plan = machine.plan_for(knobs)
    if knobs.fixed_frequency:
        sections["cpu"] = {
            "governor": "performance",
            "energy_perf_bias": "performance",
            "min_perf_pct": "100",
            "no_turbo": "1",
            # Without a value, tuned changes the C-states' limit with the load. This one limits nothing.
            "force_latency": "2000000000",
        }
    if plan and knobs.irq_affinity:
        mask = kernel_mask(plan.housekeeping)
        queues = ("/sys/devices/virtual/workqueue/cpumask", "/sys/bus/workqueue/devices/writeback/cpumask")
        sections["sysfs"] = dict.fromkeys(queues, mask)
        sections["irqbalance"] = {"banned_cpus": cpu_list(plan.isolated)}
    if plan and knobs.isolation:
        sections["variables"] = {"housekeeping": cpu_list(plan.housekeeping)}
        sections["script"] = {"script": "${i:PROFILE_DIR}/kernel-threads.sh"}
        # Each of these would otherwise interrupt an isolated CPU now and then.
        sections["sysctl"] = {"vm.stat_interval": "300", "kernel.watchdog": "0", "kernel.numa_balancing": "0"}
        if machine.vars.on_cloud and knobs.pinning:
            # Nova's real-time vCPUs poll, and the kernel would stop each for 50 ms in every second.
            sections["sysctl"]["kernel.sched_rt_runtime_us"] = "-1"
    return sections


def count_reboots(machine: Machine, loader: Loader, profiles: Sequence[Profile]) -> int:
    """For a server that is to take these profiles in turn. Refuses any that it cannot take."""
    tunings = {profile: plan_tuning(machine, loader, profile) for profile in set(profiles) if not profile.as_found}
    steps = [tunings[profile] for profile in profiles if profile in tunings]
    return sum(step.reboot for step in steps[:1]) + sum(a.boot != b.boot for a, b in itertools.pairwise(steps))


def reboots_between(profiles: Sequence[Profile]) -> int:
    """The same without a look at the server, and so without the reboot into the first profile."""
    boots = [each.boot for each in profiles if not each.as_found]
    return sum(a != b for a, b in itertools.pairwise(boots))


def reboot_refusal(name: str, reboots: int) -> InputError:
    return InputError(
        f"{name}: this needs {counted(reboots, 'reboot')}, and none is allowed, so nothing was changed. "
        "Set lab_reboot_ok: true for it."
    )
