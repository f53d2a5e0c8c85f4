"""What every comparison needs: two CPUs, bounded processes, and a bare veth pair with no route out."""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

ADDRESSES = ("198.18.0.1", "198.18.0.2")
VCPE = Path(sys.executable).parent / "vcpe"
_LONGEST_S = 120


@dataclass(frozen=True)
class Rig:
    folder: Path
    tester: Path
    dpdk_tester: Path
    router: Path
    cpus: tuple[int, int]
    seconds: int


def _bounded(argv: Sequence[object]) -> list[str]:
    return ["timeout", "-s", "KILL", str(_LONGEST_S), *map(str, argv)]


def output(*argv: object) -> str:
    done = subprocess.run(_bounded(argv), stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(map(str, argv))}: ended with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def peak_mb(rig: Rig, *argv: object) -> float:
    output("/usr/bin/time", "--format=%M", f"--output={rig.folder}/peak", *argv)
    return float((rig.folder / "peak").read_text()) / 1000


@contextlib.contextmanager
def running(log: Path, *argv: object) -> Iterator["subprocess.Popen[bytes]"]:
    """Its input stays open, since testpmd ends when that does."""
    with log.open("w") as file, subprocess.Popen(_bounded(argv), stdin=subprocess.PIPE, stdout=file, stderr=file) as it:
        try:
            yield it
        finally:
            # timeout leads a process group of its own. MGEN at full rate ignores anything milder.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(it.pid, 9)


def wait_for(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 20
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit(f"Gave up waiting for {what}.")
        time.sleep(0.05)


def on(cpu: int) -> tuple[object, ...]:
    return ("taskset", "--cpu-list", cpu)


@contextlib.contextmanager
def namespace(rig: Rig) -> Iterator[tuple[int, tuple[object, ...]]]:
    """The pid that holds it, and the command that enters it."""
    log = rig.folder / "namespace.log"
    hold = f"sysctl -qew net.ipv6.conf.default.disable_ipv6=1; echo $$; exec sleep {_LONGEST_S}"
    with running(log, "unshare", "--net", "sh", "-ec", hold):
        wait_for(log.read_text, "a namespace")
        pid = int(log.read_text())
        yield pid, ("nsenter", f"--net=/proc/{pid}/ns/net")


@contextlib.contextmanager
def two_hosts(rig: Rig) -> Iterator[tuple[tuple[object, ...], tuple[object, ...]]]:
    """For a peer's sender and its receiver, each on a CPU of its own."""
    with namespace(rig) as (_, near), namespace(rig) as (far_pid, far):
        output(*near, "ip", "link", "add", "wire", "type", "veth", "peer", "wire", "netns", far_pid)
        for enter, address in zip((near, far), ADDRESSES, strict=True):
            output(*enter, "sh", "-ec", f"ip address add {address}/24 dev wire; ip link set wire up")
        yield (*near, *on(rig.cpus[0])), (*far, *on(rig.cpus[1]))
