"""The kernel and the boot parameters that a profile needs, against those that a server has."""

import hashlib
import math
import shlex

from vcpe.cpus.lists import cpu_list
from vcpe.cpus.plan import CpuPlan
from vcpe.host import hugepages
from vcpe.host.shell import Host
from vcpe.model import Model
from vcpe.records.facts import Facts
from vcpe.spec.profiles import Knobs

# The kernel ignores a parameter with a dot that no module claims. This one tells which of our entries it booted.
MARK = "vcpe.tuning"
_FIXED = {
    "iommu": ("intel_iommu=on", "iommu=pt"),
    "polling_idle": ("idle=poll",),
    "tsc_clock": ("clocksource=tsc", "tsc=reliable"),
    "mitigations_off": ("mitigations=off",),
    # Debian's kernel ignores selinux=0, and starts SELinux when only AppArmor is turned off.
    "security_modules_off": ("security=none",),
}
_PLANNED = ("isolcpus", "nohz_full", "rcu_nocbs", "irqaffinity", "default_hugepagesz", "hugepagesz", "hugepages")
_OURS = {*_PLANNED, *(word.partition("=")[0] for words in _FIXED.values() for word in words)}


class Boot(Model):
    realtime: bool
    parameters: tuple[str, ...]  # with the mark last; none for the stock boot


class Loader(Model):
    """What a server's boot loader and firmware offer."""

    grub: bool
    own_parameters: tuple[str, ...]  # from /etc/default/grub
    realtime_installed: bool
    iommu_tables: bool


def plan_boot(knobs: Knobs, plan: CpuPlan | None, facts: Facts) -> Boot:
    parameters = [word for knob, words in _FIXED.items() if getattr(knobs, knob) for word in words]
    if plan and knobs.isolation:
        cpus = cpu_list(plan.isolated)
        parameters += [f"isolcpus=managed_irq,domain,{cpus}", f"nohz_full={cpus}", f"rcu_nocbs={cpus}", "skew_tick=1"]
    if plan and knobs.irq_affinity:
        parameters.append(f"irqaffinity={cpu_list(plan.housekeeping)}")
    if plan and knobs.hugepages:
        page_mb = hugepages.boot_page_mb(facts)
        size = "1G" if page_mb == 1024 else f"{page_mb}M"
        counts = [f"{node}:{math.ceil(mb / page_mb)}" for node, mb in sorted(plan.hugepages_mb.items()) if mb]
        parameters += [f"default_hugepagesz={size}", f"hugepagesz={size}", f"hugepages={','.join(counts) or 0}"]
    if parameters:
        parameters.append(f"{MARK}={hashlib.sha256(' '.join(parameters).encode()).hexdigest()[:12]}")
    return Boot(realtime=knobs.realtime_kernel, parameters=tuple(parameters))


def is_running(boot: Boot, facts: Facts) -> bool:
    marks = tuple(word for word in facts.boot_parameters if word.startswith(f"{MARK}="))
    return facts.realtime == boot.realtime and marks == boot.parameters[-1:]


def needs_entry(boot: Boot, loader: Loader) -> bool:
    """Debian boots its real-time kernel once that is installed, so even the stock boot may need an entry."""
    return boot.realtime or bool(boot.parameters) or (loader.realtime_installed and loader.grub)


def read_loader(host: Host) -> Loader:
    scripts = {
        "grub": "if [ -e /boot/grub/grub.cfg ] && [ -e /etc/grub.d/10_linux ]; then echo yes; fi",
        "own": '(set +e; for file in /etc/default/grub /etc/default/grub.d/*.cfg; do [ ! -e "$file" ] || . "$file"; '
        'done >/dev/null 2>&1; echo "$GRUB_CMDLINE_LINUX $GRUB_CMDLINE_LINUX_DEFAULT")',
        "realtime": "ls /boot/vmlinuz-*-rt-* 2>/dev/null || true",
        "iommu": "ls /sys/firmware/acpi/tables/DMAR /sys/firmware/acpi/tables/IVRS 2>/dev/null || true",
    }
    found = host.sections(scripts, "read the boot loader's settings")
    return Loader(
        grub=bool(found["grub"]),
        own_parameters=tuple(found["own"].split()),
        realtime_installed=bool(found["realtime"]),
        iommu_tables=bool(found["iommu"]),
    )


def refusal(boot: Boot, loader: Loader, facts: Facts) -> str | None:
    """Why this server cannot be made to boot so."""
    if not loader.grub and (boot.realtime or boot.parameters or not is_running(boot, facts)):
        return "does not boot with Debian's GRUB, so its kernel cannot be set. Use the profile as-found."
    clashes = [
        word
        for word in loader.own_parameters
        if word.partition("=")[0] in _OURS and word not in (*boot.parameters, "intel_iommu=on")
    ]
    if clashes:
        return (
            f"/etc/default/grub sets {shlex.join(clashes)}, which the profile must decide. "
            "Take that out and reboot, or use the profile as-found."
        )
    return None
