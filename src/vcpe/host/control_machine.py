"""Whether a host runs on the control machine's kernel, however it is reached. Such a host is never rebooted."""

import time
import uuid
from dataclasses import dataclass
from pathlib import Path

from vcpe.errors import InputError
from vcpe.host.shell import Host

_BOOT_ID = "/proc/sys/kernel/random/boot_id"
_CLOCK_SLACK_S = 2


@dataclass(frozen=True)
class Kernel:
    boot_id: uuid.UUID
    made_up: bool  # systemd-nspawn and LXC mount an id of their own over the kernel's
    booted_s: float  # Unix time


def _kernel(name: str, boot_id: str, mounts: str, booted_s: float) -> Kernel:
    try:
        return Kernel(uuid.UUID(boot_id.strip()), f" {_BOOT_ID} " in mounts, booted_s)
    except ValueError:
        raise InputError(
            f"{name}: {_BOOT_ID} cannot be read, so a reboot might hit the control machine, and none is made. "
            "Make it readable, or use the profile as-found."
        ) from None


def own_kernel() -> Kernel:
    try:
        boot_id, mounts = Path(_BOOT_ID).read_text(), Path("/proc/self/mountinfo").read_text(errors="replace")
    except OSError:
        boot_id = mounts = ""
    return _kernel("the control machine", boot_id, mounts, time.time() - time.clock_gettime(time.CLOCK_BOOTTIME))


def read_kernel(host: Host) -> Kernel:
    scripts = {
        "id": f"cat {_BOOT_ID} || true",
        "mounts": "cat /proc/self/mountinfo",
        "booted": "sed -n 's/^btime //p' /proc/stat",
    }
    found = host.sections(scripts, "read the boot id")
    return _kernel(host.name, found["id"], found["mounts"], int(found["booted"]))


def may_be_one(a: Kernel, b: Kernel) -> bool:
    """Where an id is made up, the time of the boot still tells."""
    booted_together = abs(a.booted_s - b.booted_s) <= _CLOCK_SLACK_S
    return a.boot_id == b.boot_id or ((a.made_up or b.made_up) and booted_together)


def is_control_machine(host: Host) -> bool:
    """Fails where that cannot be told."""
    return may_be_one(read_kernel(host), own_kernel())
