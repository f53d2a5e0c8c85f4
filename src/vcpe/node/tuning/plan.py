"""All that a profile asks of a server, and the refusals that come before any change."""

import itertools
from collections.abc import Sequence

from vcpe.errors import InputError
from vcpe.host import nics
from vcpe.model import Model
from vcpe.node.machine import Machine
from vcpe.node.tuning import binding, boot
from vcpe.node.tuning.boot import Boot, Loader
from vcpe.node.tuning.knobs import Sections, combine
from vcpe.spec.profiles import Knobs, Profile
from vcpe.text import counted

# What a NUMA node keeps for the kernel and for ordinary processes.
_RESERVE_MB = 512


class Tuning(Model):
    boot: Boot
    reboot: bool
    tuned: Sections  # empty where tuned has nothing to do
    tuned_script: str
    dpdk_cards: tuple[str, ...]


def plan_tuning(machine: Machine, loader: Loader, profile: Profile) -> Tuning:
    knobs, facts = profile.knobs, machine.facts
    asked = combine(knobs, machine.plan_for(knobs), facts)
    wanted = boot.marked(asked.realtime, asked.parameters)
    cards = [nic for nic in machine.cabled if knobs.datapath == "dpdk" and nic.driver not in nics.BIFURCATED_DRIVERS]
    addresses = tuple(nic.pci for nic in cards if nic.pci)
    if cause := boot.refusal(wanted, loader, facts):
        raise InputError(f"{machine.vars.name}: {cause} The profile as-found leaves it as it is.")
    if cause := boot.clash(wanted, loader) or _refusal(machine, loader, knobs, addresses):
        raise InputError(f"{machine.vars.name}: {cause}")
    if machine.vars.on_cloud and knobs.pinning and knobs.isolation:
        # Nova's real-time vCPUs poll, and the kernel would stop each for 50 ms in every second.
        asked.tuned["sysctl"]["kernel.sched_rt_runtime_us"] = "-1"
    reboot = not boot.is_running(wanted, facts)
    return Tuning(boot=wanted, reboot=reboot, tuned=asked.tuned, tuned_script=asked.script, dpdk_cards=addresses)


def _refusal(machine: Machine, loader: Loader, knobs: Knobs, addresses: Sequence[str]) -> str | None:
    if (knobs.iommu or addresses) and not loader.iommu_tables:
        return binding.NO_IOMMU
    if cause := binding.shared_group(machine.cabled, addresses):
        return cause
    plan = machine.plan_for(knobs)
    for node, wanted_mb in plan.hugepages_mb.items() if plan and knobs.hugepages else ():
        if wanted_mb and (short_mb := wanted_mb + _RESERVE_MB - machine.facts.memory_mb.get(node, 0)) > 0:
            return (
                f"NUMA node {node} is {short_mb:,} MB short for {wanted_mb:,} MB of hugepages. "
                "Add memory to it, or lower lab_cpus.routers."
            )
    return None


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
