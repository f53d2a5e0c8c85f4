"""Keeping a CPU from halting when it is idle, with no boot parameter and until teardown.

Waking a CPU that has halted takes tens of microseconds, which a router that sleeps would add to each frame.
"""

from collections.abc import Collection
from pathlib import PurePosixPath

from vcpe.host import ledger
from vcpe.host.ledger import Entry, Part
from vcpe.host.shell import Host, words

LIMIT = "/sys/devices/system/cpu/cpu{}/power/pm_qos_resume_latency_us"
NO_DELAY = "n/a"  # the kernel's word for it; 0 means any delay


def keep_awake(host: Host, part: Part, cpus: Collection[int], limit: str = LIMIT) -> bool:
    """Returns whether it changed any. One that cannot be set, as in a container, is left; the audit tells."""
    paths = [PurePosixPath(limit.format(cpu)) for cpu in sorted(set(cpus))]
    reads = {str(path): f"[ ! -w {words(path)} ] || cat {words(path)}" for path in paths}
    earlier = {
        path: it for path, it in host.sections(reads, "read the CPUs' limits").items() if it not in ("", NO_DELAY)
    }
    for path, value in earlier.items():
        entry = Entry(part=part, kind="change", name=path, undo=f"echo {words(value)} >{words(path)}")
        host.output(f"{ledger.record_script(host, entry)}\necho {NO_DELAY} >{words(path)}", f"set {path}")
    return bool(earlier)
