"""What Open vSwitch prints about its poll-mode threads, in the forms that it has used since 2.6."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_QUEUE = re.compile(r"port:\s*(\S+)\s+queue-id:([ \t]*\d[ \t\d]*)")
_LOAD = re.compile(r"(?:pmd usage|overhead):\s*(\d+|NOT AVAIL)")
_WORK = re.compile(r"(?:Iterations|(?:idle|polling|processing) cycles):\s*(\d+)")


class Refused(ValueError):
    """The switch answered with an error."""


@dataclass(frozen=True)
class RxQueue:
    port: str
    number: int


@dataclass(frozen=True)
class Poller:
    numa_node: int
    cpu: int
    isolated: bool  # it polls only the queues that are pinned to it
    queues: tuple[RxQueue, ...]
    load_percent: int | None = None


def _threads(text: str) -> Iterator[tuple[int, int, str]]:
    if "server returned an error" in text or re.search(r"^ovs-appctl: ", text, re.MULTILINE):
        raise Refused(text.strip().splitlines()[0])
    for section in re.split(r"(?=pmd thread |main thread:)", text):
        if heading := re.match(r"pmd thread numa_id (\d+) core_id (\d+):", section):
            yield int(heading[1]), int(heading[2]), section


def _load_percent(section: str) -> int | None:
    shares = _LOAD.findall(section)
    return sum(map(int, shares)) if shares and all(map(str.isdigit, shares)) else None


def parse_pollers(rxq_show: str) -> list[Poller]:
    return [
        Poller(
            numa_node=numa_node,
            cpu=cpu,
            isolated=bool(re.search(r"isolated\s*:\s*true", section)),
            queues=tuple(RxQueue(port, int(number)) for port, ids in _QUEUE.findall(section) for number in ids.split()),
            load_percent=_load_percent(section),
        )
        for numa_node, cpu, section in _threads(rxq_show)
    ]


def parse_polling(text: str) -> dict[int, bool]:
    """Whether each CPU's thread has polled. From pmd-perf-show, or pmd-stats-show, which Open vSwitch 4.0 drops."""
    return {cpu: any(map(int, _WORK.findall(section))) for _, cpu, section in _threads(text)}


def parse_sleeping(perf_show: str) -> tuple[int, ...]:
    """The CPUs whose threads have slept."""
    return tuple(cpu for _, cpu, section in _threads(perf_show) if re.search(r"sleep iterations: +[1-9]", section))
