"""Runs on a node during a trial, and prints the CPU time so far each period. It only reads, and ends by itself."""

import argparse
import contextlib
import functools
import json
import os
import resource
import signal
import time
from pathlib import Path

_NS_PER_TICK = 10_000_000  # USER_HZ
_KERNEL_THREAD = 0x200000
_PIDS_AT_ONCE = 8


def give_way() -> None:
    """A whole reading takes a millisecond, which on a shared CPU would make the trial's worst frame."""
    time.sleep(0.0002)


@functools.cache
def _opened(path: str) -> int:
    return os.open(path, os.O_RDONLY)


def read_start(path: str) -> bytes:
    """The file stays open: with cold caches, finding it takes longer than reading it."""
    return os.pread(_opened(path), 256, 0)


def process_ns(pid: int) -> int:
    """From the clock that clock_getcpuclockid() gives, which covers every thread."""
    return time.clock_gettime_ns(~pid << 3 | 2)


class Processes:
    """The time of every process. That of one which ends is kept, as of the last look."""

    def __init__(self) -> None:
        self.spent_ns: dict[int, int] = {}
        self._ended_ns = 0
        self._kernel_threads: set[int] = set()
        self._newest_pid = b""

    def look(self) -> int:
        found = {}
        for count, pid in enumerate(self._pids()):
            if count % _PIDS_AT_ONCE == 0:
                give_way()
            with contextlib.suppress(OSError):
                if pid in self.spent_ns or not self._is_kernel_thread(pid):
                    found[pid] = process_ns(pid)
        self._ended_ns += sum(ns for pid, ns in self.spent_ns.items() if found.get(pid, -1) < ns)
        self.spent_ns = found
        return self._ended_ns + sum(found.values())

    def _pids(self) -> list[int]:
        """Listing them is the longest step, so it is left out while none is born."""
        before, self._newest_pid = self._newest_pid, read_start("/proc/loadavg").split()[-1]
        if before == self._newest_pid:
            return list(self.spent_ns)
        give_way()
        pids = {int(name) for name in os.listdir("/proc") if name.isdecimal()}  # noqa: PTH208
        self._kernel_threads &= pids
        return sorted(pids - self._kernel_threads)

    def _is_kernel_thread(self, pid: int) -> bool:
        if int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2].split()[6]) & _KERNEL_THREAD:
            self._kernel_threads.add(pid)
        return pid in self._kernel_threads


def read_cpus() -> dict[str, int]:
    """Idle time is exact, where the kernel's other figures are sampled at each tick."""
    user, nice, _, idle, iowait, _, _, steal = map(int, read_start("/proc/stat").split()[1:9])
    return {"unused_ns": (idle + iowait + steal) * _NS_PER_TICK, "user_ns": (user + nice) * _NS_PER_TICK}


def read_energy(powercap: Path) -> dict[str, object]:
    """Each CPU package's counter, and where it wraps. A second die or socket is a zone of its own."""
    zones = {}
    for zone in powercap.glob("intel-rapl:*"):
        with contextlib.suppress(OSError):
            if (zone / "name").read_text().startswith("package"):
                zones[zone.name] = [int((zone / name).read_text()) for name in ("energy_uj", "max_energy_range_uj")]
    return {"monotonic_ns": time.monotonic_ns(), "zones": zones}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--period", type=float, required=True)
    parser.add_argument("--longest", type=float, required=True)
    parser.add_argument("--powercap", type=Path, default=Path("/sys/class/powercap"))
    parser.add_argument("--threads", nargs="*", default=[])
    for group in ("switch", "functions"):
        parser.add_argument(f"--{group}", nargs="*", default=[], help="pids, or files that hold one")
    given = parser.parse_args()
    groups = {
        group: [int(it if it.isdecimal() else Path(it).read_text()) for it in getattr(given, group)]
        for group in ("switch", "functions")
    }
    Path("/proc/self/comm").write_text("vcpe-meter")
    # A file stays open for each thread.
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    processes, began = Processes(), time.monotonic()
    processes.look()
    # Only before and after the trial: reading it interrupts a CPU of each package.
    print(json.dumps(read_energy(given.powercap)), flush=True)
    while time.monotonic() - began < given.longest and not signal.sigtimedwait([signal.SIGTERM], given.period):
        # On a tickless CPU a thread's time is up to a second old, until this is read.
        for thread in given.threads:
            give_way()
            with contextlib.suppress(OSError):
                read_start(f"/proc/{thread}/stat")
        times = {"unix_ns": time.time_ns(), "monotonic_ns": time.monotonic_ns(), "processes_ns": processes.look()}
        own = {f"{name}_ns": sum(processes.spent_ns.get(pid, 0) for pid in pids) for name, pids in groups.items()}
        give_way()
        cpus = read_cpus()
        give_way()
        print(json.dumps(times | own | cpus), flush=True)
    print(json.dumps(read_energy(given.powercap)), flush=True)


if __name__ == "__main__":
    main()
