"""Runs on a node during a trial, and prints a line of counters each period. It only reads, and ends by itself."""

import argparse
import contextlib
import json
import re
import socket
import time
from pathlib import Path

Counts = dict[str, int]


def read(path: str) -> str:
    """Then gives way: a whole sample takes a millisecond, which on a shared CPU would make the trial's worst frame."""
    text = Path(path).read_text()
    time.sleep(0.0002)
    return text


def interrupts(text: str, cpus: set[int]) -> int:
    """The two error rows have one column, which belongs to no CPU."""
    header, *lines = text.splitlines()
    names = header.split()
    columns = [index for index, name in enumerate(names, 1) if int(name.removeprefix("CPU")) in cpus]
    rows = [row for line in lines if len(row := line.split()) > len(names) and row[0] not in ("ERR:", "MIS:")]
    return sum(int(row[column]) for row in rows for column in columns)


def read_kernel(cpus: set[int], threads: list[str]) -> Counts:
    rows = {name: rest for name, *rest in map(str.split, read("/proc/stat").splitlines())}
    counts = {
        "interrupts": interrupts(read("/proc/interrupts"), cpus),
        "steal_ms": 10 * sum(int(rows[f"cpu{cpu}"][7]) for cpu in cpus),
    }
    if not threads:
        return counts | {"context_switches": int(rows["ctxt"][0])}
    with contextlib.suppress(OSError):
        stats = [read(f"/proc/{thread}/schedstat").split() for thread in threads]
        counts["waited_us"] = sum(int(waited_ns) for _, waited_ns, _ in stats) // 1000
        counts["context_switches"] = sum(int(turns) for _, _, turns in stats)
    return counts


def ask(connection: socket.socket, command: str) -> str:
    """As ovs-appctl does, without starting a process each time."""
    connection.sendall(json.dumps({"id": 0, "method": command, "params": []}).encode())
    reply = b""
    while part := connection.recv(1 << 16):
        reply += part
        with contextlib.suppress(ValueError):
            return json.loads(reply).get("result") or ""
    raise ConnectionResetError


def parse_switch(datapaths: str, pollers: str) -> Counts:
    found = {
        "upcalls": re.findall(r"lookups: hit:\d+ missed:(\d+)", datapaths),
        "pmd_iterations": re.findall(r"^\s*Iterations:\s*(\d+)", pollers, re.MULTILINE),
        "pmd_packets": re.findall(r"^\s*Rx packets:\s*(\d+)", pollers, re.MULTILINE),
    }
    return {name: sum(map(int, numbers)) for name, numbers in found.items() if numbers}


def read_switch(run_dir: Path, has_pmds: bool) -> Counts:
    """A switch that was killed leaves its socket behind."""
    for path in run_dir.glob("*vswitchd*.ctl"):
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(5)
            connection.connect(str(path))
            pollers = ask(connection, "dpif-netdev/pmd-perf-show") if has_pmds else ""
            return parse_switch(ask(connection, "dpctl/show"), pollers)
    return {}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--period", type=float, required=True)
    parser.add_argument("--longest", type=float, required=True)
    parser.add_argument("--switch", type=Path, required=True)
    parser.add_argument("--pmds", action="store_true")
    parser.add_argument("--cpus", type=int, nargs="+", required=True)
    parser.add_argument("--threads", nargs="*", default=[])
    given = parser.parse_args()
    Path("/proc/self/comm").write_text("vcpe-sampler")
    began = time.monotonic()
    while time.monotonic() - began < given.longest:
        times = {"unix_ns": time.time_ns(), "own_cpu_ns": time.process_time_ns()}
        counts = read_kernel(set(given.cpus), given.threads) | read_switch(given.switch, given.pmds)
        print(json.dumps({**times, "counts": counts}), flush=True)
        time.sleep(given.period - (time.monotonic() - began) % given.period)


if __name__ == "__main__":
    main()
