"""Runs on a node during a trial, and records its scheduler and interrupts in a tracefs instance of its own.

It keeps the newest pages undecoded. Each line on its FIFO lists the windows to keep, and the last one ends it.
"""

import argparse
import base64
import contextlib
import json
import os
import re
import select
import signal
import socket
import struct
import sys
import time
import zlib
from collections import deque
from pathlib import Path
from typing import Any

INSTANCE = Path("/sys/kernel/tracing/instances/vcpe")
_KERNEL_KB, _KERNEL_KB_A_CPU, _OTHER_CPUS_KB = 128 << 10, 64 << 10, 1024
_KEPT_BYTES, _WINDOW_BYTES = 256 << 20, 8 << 20
_PAGES_AT_ONCE, _PAUSE_S = 8, 0.0001  # so that it holds no CPU for long
_FOLLOWS_LOSS, _LENGTH = 1 << 31, (1 << 30) - 1
_FIRST_PID_NAMESPACE = "pid:[4026531836]"

_SCHEDULER = ("sched/sched_switch", "sched/sched_wakeup")
_INTERRUPTS = (*(f"irq/{it}_{end}" for it in ("irq_handler", "softirq") for end in ("entry", "exit")), "napi/napi_poll")
_OF_STEAL = ("sched/sched_stat_runtime", "timer/hrtimer_start", "timer/hrtimer_expire_entry")


def header(page: bytes) -> tuple[int, int]:
    """When its first event was, and its length with flags."""
    return struct.unpack_from("QQ", page)


def _among(field: str, cpus: list[int]) -> str:
    firsts, lasts = ([cpu for cpu in cpus if cpu + step not in cpus] for step in (-1, 1))
    return " || ".join(f"({field} >= {a} && {field} <= {b})" for a, b in zip(firsts, lasts, strict=True))


def _write(name: str, value: object) -> None:
    (INSTANCE / name).write_text(str(value))


def _remove() -> None:
    with contextlib.suppress(FileNotFoundError):
        INSTANCE.rmdir()


def begin(cpus: list[int], virtual: bool) -> tuple[list[int], dict[str, str]]:
    """Gives every CPU, since a wake-up is logged where the waker runs; and each event's format."""
    if str(Path("/proc/self/ns/pid").readlink()) != _FIRST_PID_NAMESPACE:
        sys.exit("A trace cannot tell this container's processes from others. Turn trace off, or run on the host.")
    _remove()
    INSTANCE.mkdir()
    every = sorted(
        int(it.name[3:]) for it in INSTANCE.glob("per_cpu/cpu*") if (it / "buffer_size_kb").read_text() != "0\n"
    )
    for name, value in {"tracing_on": 0, "trace_clock": "mono", "options/overwrite": 1, "buffer_percent": 50}.items():
        _write(name, value)
    for cpu in every:
        kb = min(_KERNEL_KB_A_CPU, _KERNEL_KB // len(cpus)) if cpu in cpus else _OTHER_CPUS_KB
        _write(f"per_cpu/cpu{cpu}/buffer_size_kb", kb)
    vectors = [f"irq_vectors/{it.name}" for it in INSTANCE.glob("events/irq_vectors/*_e[nx][ti][rt]*")]
    formats = {}
    for event in (*_SCHEDULER, *_INTERRUPTS, *vectors, *_OF_STEAL * virtual):
        # One CPU may charge the task of another.
        if cpus != every and not event.endswith("runtime"):
            _write(f"events/{event}/filter", _among("target_cpu" if event.endswith("wakeup") else "CPU", cpus))
        _write(f"events/{event}/enable", 1)
        formats[event] = (INSTANCE / f"events/{event}/format").read_text().partition("print fmt")[0]
    _write("tracing_on", 1)
    return every, formats


class Pages:
    """The newest of each CPU. The busiest CPU loses its oldest first."""

    def __init__(self, files: dict[int, int], page_bytes: int, most_bytes: int = _KEPT_BYTES) -> None:
        self._files, self._page_bytes, self._room = files, page_bytes, most_bytes // page_bytes
        self._kept: dict[int, deque[bytes]] = {cpu: deque() for cpu in files}
        self._cut_short: set[int] = set()

    def add(self, cpu: int, page: bytes) -> None:
        self._kept[cpu].append(page)
        if self._room:
            self._room -= 1
        else:
            self._cut_short.add(busiest := max(self._kept, key=lambda it: len(self._kept[it])))
            self._kept[busiest].popleft()

    def take(self, cpu: int, gently: bool) -> None:
        """Up to the page that is being written now."""
        until_ns, count = time.monotonic_ns(), 0
        with contextlib.suppress(BlockingIOError):
            while page := os.read(self._files[cpu], self._page_bytes):
                self.add(cpu, page)
                if header(page)[0] > until_ns:
                    return
                if gently and (count := count + 1) % _PAGES_AT_ONCE == 0:
                    time.sleep(_PAUSE_S)

    def cut(self, began_ns: int, ended_ns: int) -> dict[int, list[bytes]] | None:
        """None if an event of that time may be missing, or if there are too many."""
        found = {}
        for cpu, kept in self._kept.items():
            pages, follows_loss = [], False
            for page in reversed(kept):
                first_ns, length = header(page)
                if first_ns <= ended_ns:
                    pages.append(page)
                    if follows_loss:
                        return None
                    if first_ns <= began_ns:
                        break
                follows_loss = bool(length & _FOLLOWS_LOSS)
            else:
                if follows_loss or cpu in self._cut_short:
                    return None
            found[cpu] = pages[::-1]
        return found if sum(map(len, found.values())) * self._page_bytes <= _WINDOW_BYTES else None


def unix_lead_ns() -> int:
    """Over the monotonic clock. A reading that was preempted is not the narrowest."""
    readings = [(time.monotonic_ns(), time.time_ns(), time.monotonic_ns()) for _ in range(8)]
    before, now, _ = min(readings, key=lambda it: it[2] - it[0])
    return now - before


def _packed(pages: list[bytes]) -> str:
    used = (page[: 16 + (header(page)[1] & _LENGTH)] for page in pages)
    return base64.b64encode(zlib.compress(b"".join(used), 1)).decode()


def serve(given: argparse.Namespace, stack: contextlib.ExitStack) -> dict[str, Any]:
    every, formats = begin(sorted(given.cpus), given.virtual)
    files = {cpu: os.open(INSTANCE / f"per_cpu/cpu{cpu}/trace_pipe_raw", os.O_RDONLY | os.O_NONBLOCK) for cpu in every}
    layout = re.findall(r"offset:(\d+);\s*size:(\d+)", (INSTANCE / "events/header_page").read_text())
    pages, poll = Pages(files, sum(map(int, layout[-1]))), select.poll()
    os.mkfifo(given.fifo, 0o600)
    inbox = os.open(given.fifo, os.O_RDWR)
    for file in (*files.values(), inbox):
        stack.callback(os.close, file)
        poll.register(file, select.POLLIN)
    clock = stack.enter_context(socket.socket(socket.AF_INET6 if given.ipv6 else socket.AF_INET, socket.SOCK_DGRAM))
    if given.clock_port:
        clock.bind(("", given.clock_port))
        poll.register(clock, select.POLLIN)
    print("tracing", flush=True)
    windows: dict[str, tuple[int, dict[int, list[bytes]] | None]] = {}
    while ready := dict(poll.poll()):
        if clock.fileno() in ready:
            asked, sender = clock.recvfrom(64)
            if asked.startswith(given.token.encode()):
                clock.sendto(asked + b" %d" % time.time_ns(), sender)
        request = json.loads(os.read(inbox, select.PIPE_BUF).splitlines()[-1]) if inbox in ready else {}
        if request.get("last"):
            _write("tracing_on", 0)
        for cpu in (cpu for cpu, file in files.items() if request or file in ready):
            pages.take(cpu, gently=not request.get("last"))
        if request:
            lead_ns = unix_lead_ns()
            windows = {
                name: windows.get(name) or (lead_ns, pages.cut(began_ns - lead_ns, ended_ns - lead_ns))
                for name, (began_ns, ended_ns) in request["windows"].items()
            }
        if request.get("last"):
            break
    packed = {
        name: {"unix_lead_ns": lead_ns, "pages": {cpu: _packed(it) for cpu, it in found.items()}}
        for name, (lead_ns, found) in windows.items()
        if found is not None
    }
    return {"formats": formats, "windows": packed}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--longest", type=int, required=True)
    parser.add_argument("--fifo", required=True)
    parser.add_argument("--cpus", type=int, nargs="+", required=True)
    parser.add_argument("--virtual", action="store_true")
    parser.add_argument("--clock-port", type=int, help="where the tester's host may ask for the time")
    parser.add_argument("--ipv6", action="store_true")
    parser.add_argument("--token", default="")
    given = parser.parse_args()
    Path("/proc/self/comm").write_text("vcpe-tracer")
    for number in (signal.SIGTERM, signal.SIGALRM):
        signal.signal(number, lambda *_: sys.exit("The tracer was stopped."))
    signal.alarm(given.longest)
    with contextlib.ExitStack() as stack:
        stack.callback(_remove)
        print(json.dumps(serve(given, stack)), flush=True)


if __name__ == "__main__":
    main()
