"""A new boot is on trial until we have reached it. After a reset in that time, GRUB takes the last good one.

GRUB's own `fallback` only covers an entry that it cannot load, and `grub-reboot` would return to Debian's first entry,
which is the new kernel too. So our entry's script keeps the state in GRUB's environment block: "new", then "tried".
"""

import re
import shlex
from pathlib import PurePosixPath

from vcpe.host.shell import Host
from vcpe.node.tuning.boot import MARK, Loader

_VARIABLE = "vcpe_boot"
_OF_GRUB = re.compile(r"(BOOT_IMAGE|root|rootflags)=.*|ro")


def state(host: Host) -> str:
    return host.attempt(f"sed -n 's/^{_VARIABLE}=//p' /boot/grub/grubenv").stdout.strip()


def running_boot(release: str, cmdline: str, loader: Loader) -> str:
    """A line for the kernel, and one for the parameters that our entry gave it, quoted for GRUB."""
    given = cmdline.split() if f" {MARK}=" in cmdline else []
    ours = [word for word in given if word not in loader.own_parameters and not _OF_GRUB.fullmatch(word)]
    return f"{release}\n{shlex.join(ours)}\n"


def begin_trial(host: Host, record: PurePosixPath, loader: Loader) -> bool:
    """Returns whether the last good boot is another than the menu has."""
    found = host.sections({"release": "uname -r", "cmdline": "cat /proc/cmdline"}, "read how the host booted")
    good = running_boot(found["release"], found["cmdline"], loader)
    if differs := host.read(record) != good:
        host.output(f"umask 077; cat >{shlex.quote(str(record))}", f"write {record}", stdin=good)
    host.output(f"grub-editenv - set {_VARIABLE}=new", "put the next boot on trial")
    return differs


def end_trial(host: Host) -> bool:
    """Returns whether one was on."""
    if on_trial := bool(state(host)):
        host.output(f"grub-editenv - unset {_VARIABLE}", "end the boot's trial")
    return on_trial
