"""How much memory a process that we start on a host may still take."""

import re
from pathlib import PurePosixPath

from vcpe.host.shell import Host, words

# For each version of cgroups: where it is mounted, and the names of the limit, the use and the cache within that use.
_CGROUPS = {
    "": ("sys/fs/cgroup", "memory.max", "memory.current", "inactive_file"),
    "memory": ("sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}
_ROOT = PurePosixPath("/")


def _number(text: str, key: str) -> int:
    found = re.search(rf"^{key}:?\s+(\d+)", text, re.MULTILINE)
    return int(found[1]) if found else 0


def available_mb(host: Host, root: PurePosixPath = _ROOT) -> int:
    """The machine's free memory, or less where a cgroup above us has a limit, as in a CI job's container."""
    scripts = {name: words("cat", root / "proc" / name) for name in ("meminfo", "self/cgroup")}
    found = host.sections(scripts, "read the free memory")
    free_bytes = [1024 * _number(found["meminfo"], "MemAvailable")]
    for _, controller, path in (line.split(":", 2) for line in found["self/cgroup"].splitlines()):
        if controller not in _CGROUPS:
            continue
        mount, limit, use, cache = _CGROUPS[controller]
        own = PurePosixPath(path.lstrip("/"))
        for group in (root / mount / it for it in (own, *own.parents)):
            scripts = {name: f"{words('cat', group / name)} || true" for name in (limit, use, "memory.stat")}
            files = host.sections(scripts, "read the limit on memory")
            if files[limit].isdigit():
                free_bytes.append(int(files[limit]) - int(files[use]) + _number(files["memory.stat"], cache))
    return max(0, min(free_bytes)) >> 20
