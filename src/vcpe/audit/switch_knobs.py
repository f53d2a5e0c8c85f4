"""Reading back the switch's own knobs: from what its datapath did and said, and never from its database."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from vcpe.audit import pmd

# Once in each start of the switch. A line's number cannot tell, as each of DPDK's threads counts its own.
_START = "Discovered [0-9]+ NUMA nodes"
# That, and what the datapath logs as it takes a value.
LOG_LINES = f"{_START}|max sleep|Flushing interval|EMC insertion|SMC cache"


@dataclass(frozen=True)
class Effects:
    """By the knobs' names, and as a profile stores them. None is for what the switch did not tell."""

    pmd_count: int | None = None
    pmd_sleep: str | None = None
    tx_flush: str | None = None
    queue_count: int | str | None = None
    queue_size: int | str | None = None
    emc: bool | None = None
    smc: bool | None = None


def _last(pattern: str, log: str | None, default: str) -> str | None:
    return None if log is None else str([default, *re.findall(pattern, log)][-1])


def _of_all(values: Iterable[int]) -> int | str | None:
    found = sorted(set(values))
    return found[0] if len(found) == 1 else " and ".join(map(str, found)) or None


def _sleep(log: str | None, perf_show: str) -> str | None:
    us = _last(r"(?:PMD max sleep request is|Default PMD thread max sleep:) +(\d+)", log, "0")
    sleeps = [int(it) for it in re.findall(r"sleep iterations: +(\d+)", perf_show)]
    if us is None:
        return "on" if any(sleeps) else None
    return f"{us} us" + ", but no PMD has slept" * (us != "0" and bool(sleeps) and not any(sleeps))


def read_effects(log: str, dpif_show: str, pollers: list[pmd.Poller] | None, perf_show: str) -> Effects:
    """A log that has lost the switch's start, by rotation, tells nothing."""
    starts = [found.start() for found in re.finditer(_START, log)]
    said = log[starts[-1] :] if starts else None
    cards = dict(re.findall(r"^\s+(\S+) \d+/\d+: \(dpdk:(.*)", dpif_show, re.MULTILINE))
    queues = [queue.port for poller in pollers or () for queue in poller.queues]
    sizes = re.findall(r"(?:configured_[rt]xq_descriptors|n_[rt]xq_desc)=(\d+)", " ".join(cards.values()))
    flush_us = _last(r"Flushing interval for tx queues set to (\d+)", said, "0")
    emc = _last(r"EMC insertion probability changed to (\S+)", said, "1/100")
    smc = _last(r"SMC cache is (\w+)", said, "disabled")
    return Effects(
        pmd_count=len(pollers) if pollers else None,
        pmd_sleep=_sleep(said, perf_show),
        tx_flush=flush_us and f"{flush_us} us",
        queue_count=_of_all(map(queues.count, cards)) if pollers else None,
        queue_size=_of_all(map(int, sizes)),
        emc=None if emc is None else emc != "zero",
        smc=None if smc is None else smc == "enabled",
    )
