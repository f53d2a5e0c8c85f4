"""What other processes and the hypervisor take of the datapath's CPUs. It comes from counters, never from a result."""

import time
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from vcpe.host.shell import Host, words
from vcpe.measure.activity import datapath_cpus
from vcpe.records.audit import Audit
from vcpe.records.node_view import BUSY_PERCENT, STEAL, OtherLoad

_TICKS_PER_S = 100  # USER_HZ
_KERNEL_THREAD = 0x200000
_CAUSES_NAMED = 3
_QUIET_S = 2.0


class _Process(NamedTuple):
    name: str
    parent: int
    born: int
    ticks: int
    childrens_ticks: int  # of those that it has reaped
    cpu: int


class _Reading(NamedTuple):
    uptime_s: float
    steal_ticks: dict[int, int]
    daemons: set[int]
    processes: dict[int, _Process]


def read(host: Host) -> str:
    """As text, which costs Ansible nothing to carry. Kernel threads are left out: they work for the datapath too."""
    pid_files = f"{words(host.state_dir / 'daemons')}/*/pid"
    processes = f"""awk '{{ n = split($0, p, /[)] /); split(p[n], f, " ") }} int(f[7] / {_KERNEL_THREAD}) % 2 == 0'"""
    script = [
        "cut -d ' ' -f 1 /proc/uptime",
        f"echo $(awk 1 {pid_files} 2>/dev/null)",
        "grep '^cpu[0-9]' /proc/stat",
        f"cat /proc/[0-9]*/stat 2>/dev/null | {processes} | tr -c '\\n -~' '?'",
    ]
    return host.output("\n".join(script), "read the node's load")


def _parse(text: str) -> _Reading:
    uptime, daemons, *lines = text.split("\n")
    found = _Reading(float(uptime), {}, set(map(int, daemons.split())), {})
    for line in lines:
        head, _, tail = line.rpartition(") ")
        pid, _, name = head.partition(" (")
        if pid.isdecimal() and len(fields := tail.split()) > 36:
            own, childrens = (int(fields[at]) + int(fields[at + 1]) for at in (11, 13))
            found.processes[int(pid)] = _Process(name, int(fields[1]), int(fields[19]), own, childrens, int(fields[36]))
        elif line.startswith("cpu") and len(fields := line.split()) > 8:
            found.steal_ticks[int(fields[0].removeprefix("cpu"))] = int(fields[8])
    return found


def _lineage(reading: _Reading, pid: int) -> Iterator[int]:
    for _ in reading.processes:
        if pid not in reading.processes:
            return
        yield pid
        pid = reading.processes[pid].parent


def _foreign_ticks(before: _Reading, after: _Reading, ours: set[int], cpus: Collection[int]) -> Counter[str]:
    """A process that came and went shows in its parent. It counts for the CPU that it last ran on."""
    lived = {
        pid: it
        for pid, it in before.processes.items()
        if after.processes.get(pid, it._replace(born=-1)).born == it.born
    }
    counted_before: Counter[int | None] = Counter()
    for pid in before.processes.keys() - lived.keys():
        reaper = next((each for each in _lineage(before, pid) if each in lived), None)
        counted_before[reaper] += before.processes[pid].ticks + before.processes[pid].childrens_ticks
    # Our own daemons end as the children of these.
    reapers = {1, *(after.processes[pid].parent for pid in after.daemons if pid in after.processes)}
    taken: Counter[str] = Counter()
    for pid, now in after.processes.items():
        if now.cpu in cpus and ours.isdisjoint(_lineage(after, pid)):
            then = lived.get(pid, now._replace(ticks=0, childrens_ticks=0))
            reaped = now.childrens_ticks - then.childrens_ticks - counted_before[pid]
            taken[now.name] += now.ticks - then.ticks + (0 if pid in reapers else max(0, reaped))
    return taken


def between(earlier: str, later: str, audit: Audit, playbook_pid: int) -> OtherLoad:
    """Ours are the lab's daemons, the switch and the routers, on this machine the playbook, and all their children."""
    before, after, cpus = _parse(earlier), _parse(later), datapath_cpus(audit)
    ours = {*after.daemons, *(worker.pid for worker in audit.workers), *[playbook_pid] * audit.local}
    taken = _foreign_ticks(before, after, ours, cpus)
    taken[STEAL] = sum(after.steal_ticks.get(cpu, 0) - before.steal_ticks.get(cpu, 0) for cpu in cpus)
    whole = max(1, (after.uptime_s - before.uptime_s) * _TICKS_PER_S * len(cpus))
    shares = {"percent": taken.total(), "steal_percent": taken[STEAL]}
    load = OtherLoad.model_validate({name: min(100, round(100 * ticks / whole, 1)) for name, ticks in shares.items()})
    causes = [name for name, ticks in taken.most_common(_CAUSES_NAMED) if 10 * ticks >= taken.total()]
    return load.model_copy(update={"causes": tuple(causes)}) if load.is_busy else load


def await_quiet(host: Host, audit: Audit, playbook_pid: int, longest_s: float) -> bool:
    deadline, earlier = time.monotonic() + longest_s, read(host)
    while time.monotonic() + _QUIET_S <= deadline:
        time.sleep(_QUIET_S)
        later = read(host)
        # By a margin, or a load near the mark would spoil one repeat after another.
        if between(earlier, later, audit, playbook_pid).percent <= 0.75 * BUSY_PERCENT:
            return True
        earlier = later
    return False
