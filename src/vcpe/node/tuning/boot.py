"""The kernel and the boot parameters that a profile needs, against those that a server has."""

import hashlib
import re
import shlex
from collections.abc import Sequence

from vcpe.errors import InputError
from vcpe.host.shell import Host
from vcpe.model import Model
from vcpe.node.tuning.knobs import HOST_KNOBS
from vcpe.records.facts import Facts

# The kernel ignores a parameter with a dot that no module claims. This one tells which of our entries it booted.
MARK = "vcpe.tuning"
_OURS = {word.partition("=")[0] for knob in HOST_KNOBS.values() for word in knob.parameters} - {"mce"}
_HARMLESS = ("intel_iommu=on", "skew_tick=1", "kvm.kvmclock_periodic_sync=0")
# x86 cuts its command line at 2,048 bytes. GRUB's own words and the mark take the rest.
_MOST_BYTES = 1800
# GRUB writes through no LVM, RAID or encryption, and neither to Btrfs nor to ZFS.
_WRITABLE = {"ext2", "ext3", "ext4", "xfs", "vfat", "part", "disk"}
NO_FALLBACK = (
    "GRUB cannot write to /boot/grub as it boots, so a new boot that fails will not fall back by itself. "
    "Have the console at hand, or give /boot a plain partition."
)


class Boot(Model):
    realtime: bool | None  # None for either kernel
    parameters: tuple[str, ...]  # with the mark last; none for the stock boot


class Loader(Model):
    """What a server's boot loader and firmware offer."""

    grub: bool
    own_parameters: tuple[str, ...]  # from /etc/default/grub
    realtime_installed: bool
    iommu_tables: bool
    stock_installed: bool = True
    uefi: bool = False
    ice_package: bool = True  # the firmware that DPDK loads into an E810
    remembers: bool = True  # whether GRUB can write to its environment block as it boots


def marked(realtime: bool | None, parameters: Sequence[str]) -> Boot:
    mark = f"{MARK}={hashlib.sha256(' '.join(parameters).encode()).hexdigest()[:12]}"
    return Boot(realtime=realtime, parameters=(*parameters, mark) if parameters else ())


def planned(realtime: bool | None, parameters: Sequence[str], loader: Loader) -> Boot:
    """A real-time kernel turns UEFI's services off, and without them no upgrade can install GRUB."""
    lacks_efi = (
        realtime and loader.uefi and not any(it.startswith("efi=") for it in (*loader.own_parameters, *parameters))
    )
    return marked(realtime, [*parameters, "efi=runtime"] if lacks_efi else parameters)


def is_running(boot: Boot, facts: Facts) -> bool:
    marks = tuple(word for word in facts.boot_parameters if word.startswith(f"{MARK}="))
    return boot.realtime in (None, facts.realtime) and marks == boot.parameters[-1:]


def needs_entry(boot: Boot, loader: Loader) -> bool:
    """Debian boots its real-time kernel once that is installed, so even the stock boot may need an entry."""
    return bool(boot.realtime or boot.parameters) or (
        boot.realtime is False and loader.realtime_installed and loader.grub
    )


def check_parameters(host: str, parameters: Sequence[str], loader: Loader) -> None:
    place = f"{host}: boot_kernel_parameters"
    for word in parameters:
        # GRUB would hand a quote or a backslash to the kernel with a backslash before it.
        if not re.fullmatch(r"\w[!-~]*", word, re.ASCII) or set(word) & set("'\"\\") or word.startswith(MARK):
            raise InputError(f"{place}: {word!r} is no parameter. Give one word each, with no quote or backslash.")
    if (excess := len(" ".join([*loader.own_parameters, *parameters])) - _MOST_BYTES) > 0:
        raise InputError(f"{place}: the kernel's command line would be {excess} bytes too long. Take some out.")


def read_loader(host: Host) -> Loader:
    scripts = {
        "grub": "if [ -e /boot/grub/grub.cfg ] && [ -e /etc/grub.d/10_linux ]; then echo yes; fi",
        "own": '(set +e; for file in /etc/default/grub /etc/default/grub.d/*.cfg; do [ ! -e "$file" ] || . "$file"; '
        'done >/dev/null 2>&1; echo "$GRUB_CMDLINE_LINUX $GRUB_CMDLINE_LINUX_DEFAULT")',
        "realtime": "ls /boot/vmlinuz-*-rt-* 2>/dev/null || true",
        "stock": "ls /boot/vmlinuz-* 2>/dev/null | grep -v -e -rt- || true",
        "iommu": "ls /sys/firmware/acpi/tables/DMAR /sys/firmware/acpi/tables/IVRS 2>/dev/null || true",
        "uefi": "ls -d /sys/firmware/efi 2>/dev/null || true",
        "ice": "(cd /lib/firmware && ls intel/ice/ddp/ice.pkg* updates/intel/ice/ddp/ice.pkg*) 2>/dev/null || true",
        "disk": "findmnt -no FSTYPE -T /boot/grub 2>/dev/null && "
        'lsblk -snro TYPE "$(findmnt -no SOURCE -T /boot/grub)" 2>/dev/null || true',
    }
    found = host.sections(scripts, "read the boot loader's settings")
    return Loader(
        grub=bool(found["grub"]),
        own_parameters=tuple(found["own"].split()),
        realtime_installed=bool(found["realtime"]),
        iommu_tables=bool(found["iommu"]),
        stock_installed=bool(found["stock"]),
        uefi=bool(found["uefi"]),
        ice_package=bool(found["ice"]),
        remembers=set(found["disk"].split()) <= _WRITABLE,
    )


def refusal(boot: Boot, loader: Loader, facts: Facts) -> str | None:
    """Why this server cannot be made to boot so."""
    if not loader.grub and (boot.realtime or boot.parameters or not is_running(boot, facts)):
        return "does not boot with Debian's GRUB, so its kernel cannot be set."
    if boot.realtime is False and needs_entry(boot, loader) and not loader.stock_installed:
        return "has no stock kernel to boot. Install one."
    return None


def clash(boot: Boot, loader: Loader) -> str | None:
    """With what the server's owner has set."""
    allowed = (*boot.parameters, *_HARMLESS)
    if clashes := [word for word in loader.own_parameters if word.partition("=")[0] in _OURS and word not in allowed]:
        return (
            f"/etc/default/grub sets {shlex.join(clashes)}, which the profile must decide. "
            "Take that out and reboot, or use the profile as-found."
        )
    return None
