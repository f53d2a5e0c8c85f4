"""All that a profile asks of a server, and the refusals that come before any change."""

import itertools
from collections.abc import Iterator, Sequence

from vcpe.errors import InputError, Obstacle, refuse
from vcpe.host.nics import BIFURCATED_DRIVERS, Nic
from vcpe.model import Model
from vcpe.node.machine import Machine
from vcpe.node.tuning import binding, boot
from vcpe.node.tuning.boot import Boot, Loader
from vcpe.node.tuning.knobs import Sections, combine
from vcpe.spec.profiles import Knobs, Profile
from vcpe.text import counted

# What a NUMA node keeps for the kernel and for ordinary processes.
_RESERVE_MB = 512
_NO_ICE_PACKAGE = (
    "DPDK cannot start an E810 without /lib/firmware/intel/ice/ddp/ice.pkg. Install firmware-intel-misc, or on "
    "Debian 12 firmware-misc-nonfree, from the component non-free-firmware."
)


class Tuning(Model):
    boot: Boot
    reboot: bool
    tuned: Sections  # empty where tuned has nothing to do
    tuned_script: str
    dpdk_cards: tuple[str, ...]


def plan_tuning(machine: Machine, loader: Loader, profile: Profile) -> Tuning:
    refuse(machine.vars.name, obstacles(machine, loader, profile))
    knobs, facts = profile.knobs, machine.facts
    asked = combine(knobs, machine.plan_for(knobs), facts, machine.vars.on_cloud)
    wanted = boot.planned(asked.realtime, asked.parameters, loader)
    reboot, cards = not boot.is_running(wanted, facts), _dpdk_cards(machine, knobs)
    return Tuning(boot=wanted, reboot=reboot, tuned=asked.tuned, tuned_script=asked.script, dpdk_cards=tuple(cards))


def _dpdk_cards(machine: Machine, knobs: Knobs) -> dict[str, Nic]:
    cabled = machine.cabled if knobs.datapath == "dpdk" else []
    return {nic.pci: nic for nic in cabled if nic.pci and nic.driver not in BIFURCATED_DRIVERS}


def obstacles(machine: Machine, loader: Loader, profile: Profile) -> Iterator[Obstacle]:
    knobs, facts, cards = profile.knobs, machine.facts, _dpdk_cards(machine, profile.knobs)
    if knobs.need_cpu_plan and machine.no_plan_because:
        yield Obstacle("CPUs and NUMA", machine.no_plan_because)
        # So that the rest is still looked at.
        knobs = knobs.model_copy(update=dict.fromkeys(("isolation", "irq_affinity", "hugepages", "pinning"), False))
    asked = combine(knobs, machine.plan, facts)
    wanted = boot.planned(asked.realtime, asked.parameters, loader)
    if cause := boot.refusal(wanted, loader, facts):
        yield Obstacle("boot", f"{cause} The profile as-found leaves it as it is.")
    if cause := boot.clash(wanted, loader):
        yield Obstacle("boot", cause)
    if (knobs.iommu or cards) and not loader.iommu_tables:
        yield Obstacle("IOMMU", binding.NO_IOMMU)
    if cause := binding.shared_group(machine.cabled, list(cards)):
        yield Obstacle("IOMMU", cause)
    if not loader.ice_package and any(nic.kernel_driver == "ice" for nic in cards.values()):
        yield Obstacle("firmware", _NO_ICE_PACKAGE)
    for node, wanted_mb in machine.plan.hugepages_mb.items() if machine.plan and knobs.hugepages else ():
        if wanted_mb and (short_mb := wanted_mb + _RESERVE_MB - facts.memory_mb.get(node, 0)) > 0:
            cause = f"NUMA node {node} is {short_mb:,} MB short for {wanted_mb:,} MB of hugepages."
            yield Obstacle("memory", f"{cause} Add memory to it, or lower lab_cpus.routers.")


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
