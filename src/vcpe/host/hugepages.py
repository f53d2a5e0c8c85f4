"""Hugepages. A server reserves them at boot; a local lab adds 2 MB ones to the pool, and gives them back."""

import math
import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from vcpe.errors import LabError
from vcpe.host import ledger
from vcpe.host.ledger import Entry
from vcpe.host.shell import Host, words
from vcpe.records.facts import Facts

PAGE_MB = 2
POOLS = "/sys/devices/system/node/node*/hugepages/hugepages-*/nr_hugepages"
_POOL = re.compile(r".*/node(?P<node>\d+)/hugepages/hugepages-(?P<kb>\d+)kB/nr_hugepages")
_FREE_TIMEOUT_S = 3
_REFUSAL = "memory/refusal"


class InUseError(LabError):
    """The pool has its old size again, but some of the pages are not free yet."""


def boot_page_mb(facts: Facts) -> int:
    """The size of the pages that a server reserves as it boots."""
    return 1024 if facts.gigantic_pages else PAGE_MB


def pooled_kb(files: Mapping[str, str], node: int | None = None) -> int:
    """Of every page size, on one NUMA node or on all. `files` holds those of POOLS."""
    pools = [(pool, count) for path, count in files.items() if (pool := _POOL.match(path))]
    return sum(int(pool["kb"]) * int(count) for pool, count in pools if node in (None, int(pool["node"])))


def missing_reserve(files: Mapping[str, str], wanted_mb: Mapping[int, int]) -> list[str]:
    findings = []
    for node, megabytes in wanted_mb.items():
        if (kb := pooled_kb(files, node)) < megabytes * 1024:
            findings.append(
                f"NUMA node {node} has {kb // 1024:,} MB of hugepages, and the plan needs {megabytes:,}. "
                "If the kernel found no room for them at boot, add memory to that node."
            )
    return findings


def read_pools(host: Host) -> dict[str, str]:
    return dict(line.split(":") for line in host.attempt(f"grep -H '' {POOLS}").stdout.splitlines())


def require_reserve(host: Host, wanted_mb: Mapping[int, int]) -> None:
    """A node with no room silently gets its pages on another one, and DPDK's own error would not say so."""
    if findings := missing_reserve(read_pools(host), wanted_mb):
        raise host.error(findings[0])


def pool_path(numa_node: int | None) -> PurePosixPath:
    parent = "/sys/kernel/mm" if numa_node is None else f"/sys/devices/system/node/node{numa_node}"
    return PurePosixPath(parent) / "hugepages/hugepages-2048kB/nr_hugepages"


def shortfall_pages(host: Host, megabytes: int) -> int:
    ours = sum(entry.added for entry in ledger.entries(host) if entry.kind == "hugepages")
    return max(0, math.ceil(megabytes / PAGE_MB) - ours)


def borrow(host: Host, pool: PurePosixPath, pages: int) -> str | None:
    """Add all the pages or none. Returns why they cannot be had, or None."""
    before = host.read(pool).strip()
    if not before:
        return "the kernel has no 2 MB hugepages"
    available_kb = int(host.output("awk '/^MemAvailable:/ {print $2}' /proc/meminfo", "read /proc/meminfo"))
    if pages * PAGE_MB * 1024 > available_kb / 2:
        return f"{pages * PAGE_MB} MB would take over half of the free memory"

    entry = Entry(part="memory", kind="hugepages", name=str(pool), before=int(before), added=pages)
    ledger.record(host, entry)
    written = host.succeeds(f"echo {entry.before + pages} >{words(pool)}")
    granted = int(host.read(pool)) - entry.before
    if granted >= pages:
        return None
    give_back(host, entry)
    ledger.rewrite(host, [other for other in ledger.entries(host) if other != entry])
    return f"the kernel granted {granted} of {pages} pages" if written else "the pool is read-only here"


def give_back(host: Host, entry: Entry) -> None:
    """Never more than we added, and never below what was there before.

    The kernel accepts any smaller pool, and counts the pages that it cannot free yet as surplus.
    """
    pool = PurePosixPath(entry.name)
    surplus = f"$(cat {words(pool.with_name('surplus_hugepages'))} 2>/dev/null || echo 0)"
    total, earlier = map(int, host.output(f"cat {words(pool)}; echo; echo {surplus}", f"read {pool}").split())
    if (now := total - earlier) <= entry.before:
        return
    script = (
        f"echo {max(entry.before, now - entry.added)} >{words(pool)}\n"
        f"for _ in $(seq {_FREE_TIMEOUT_S * 10}); do [ {surplus} -gt {earlier} ] || break; sleep 0.1; done\n"
        f"echo {surplus}"
    )
    if (used := int(host.output(script, "give hugepages back")) - earlier) > 0:
        raise InUseError(
            f"{host.name}: {used * PAGE_MB:,} MB of the lab's hugepages are still in use, and the kernel frees them "
            "only when their user ends. Find it with: grep -s 'HugetlbPages:.*[1-9]' /proc/*/status"
        )


def note_refusal(host: Host, refusal: str | None) -> None:
    """For a later audit, which can see that there are none but not why."""
    host.write(host.state_dir / _REFUSAL, refusal or "")


def last_refusal(host: Host) -> str | None:
    return host.read(host.state_dir / _REFUSAL) or None
