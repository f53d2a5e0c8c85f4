"""What Open vSwitch prints about its poll-mode threads, in the forms that it has used since 2.6."""

import re
from collections.abc import Iterator
from dataclasses import dataclass


class Refused(ValueError):
    """The switch answered with an error."""


@dataclass(frozen=True)
class Queue:
    port: str
    number: int
    enabled: bool
    usage_percent: int | None


@dataclass(frozen=True)
class Poller:
    numa_node: int
    cpu: int
    isolated: bool  # it polls only the queues that are pinned to it
    queues: tuple[Queue, ...]


@dataclass(frozen=True)
class Activity:
    numa_node: int
    cpu: int
    polls: bool
    packets: int | None
    busy_percent: float | None


def _threads(text: str) -> Iterator[tuple[int, int, str]]:
    if "server returned an error" in text or re.search(r"^ovs-appctl: ", text, re.MULTILINE):
        raise Refused(text.strip().splitlines()[0])
    for section in re.split(r"(?=pmd thread |main thread:)", text):
        if heading := re.match(r"pmd thread numa_id (\d+) core_id (\d+):", section):
            yield int(heading[1]), int(heading[2]), section


def parse_pollers(rxq_show: str) -> list[Poller]:
    pattern = r"port:\s*(\S+)\s+queue-id:\s*(\d+)(?: +\((enabled|disabled)\))?(?:\s+pmd usage:\s*(\d+) %)?"
    return [
        Poller(
            numa_node=numa_node,
            cpu=cpu,
            isolated=bool(re.search(r"isolated\s*:\s*true", section)),
            queues=tuple(
                Queue(port, int(number), state != "disabled", int(usage) if usage else None)
                for port, number, state, usage in re.findall(pattern, section)
            ),
        )
        for numa_node, cpu, section in _threads(rxq_show)
    ]


def parse_activity(text: str) -> list[Activity]:
    """From pmd-perf-show, or from pmd-stats-show, which Open vSwitch 4.0 drops. An idle thread's shares are -nan."""
    found = []
    for numa_node, cpu, section in _threads(text):
        work = re.findall(r"(?:Iterations|(?:idle|polling|processing) cycles):\s*(\d+)", section)
        packets = re.search(r"(?:Rx packets|packets received):\s*(\d+)|avg cycles per packet:.*/(\d+)\)", section)
        busy = re.search(r"(?:busy iterations|processing cycles):\s*\d+\s*\(\s*([\d.]+) ?%", section)
        found.append(
            Activity(
                numa_node=numa_node,
                cpu=cpu,
                polls=any(map(int, work)),
                packets=int(packets[1] or packets[2]) if packets else None,
                busy_percent=float(busy[1]) if busy else None,
            )
        )
    return found
