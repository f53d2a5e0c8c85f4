"""Following a trial to its end. It pauses when nothing comes back, for the caller to look whether the device lives."""

import math
from collections.abc import Callable

from vcpe.host.shell import Host
from vcpe.measure import tester
from vcpe.measure.output import parse_result
from vcpe.measure.soak import Soak
from vcpe.measure.validity import DIED
from vcpe.model import Model
from vcpe.records.measurement import Measurement
from vcpe.spec.plan import Traffic


class Progress(Model):
    """Where a trial stands. Its tester goes on during a pause."""

    attempt: int
    traffic: Traffic
    pauses: int = 0
    taken: int = 0  # of this tester's intervals


def follow(
    host: Host, at: Progress, died: bool, soak: Soak, keep: Callable[[Measurement], bool]
) -> Measurement | Progress:
    """`keep` is given a soak as it grows, and says whether the node needs a turn."""
    if died:
        tester.end_window(host)
    traffic, taken, deaf_s = at.traffic, at.taken, math.inf if died else tester.deaf_s(at.pauses)
    try:
        if not traffic.interval_s:
            return _ended(parse_result(tester.await_line(host, traffic, deaf_s), traffic), died)
        for batch in tester.batches(host, traffic, taken, deaf_s):
            parts = [parse_result(line, traffic) for line in batch]
            for part in parts:
                soak.add(part)
            if not parts[-1].fault:
                return _ended(soak.so_far(), died)
            taken += len(parts)
            if keep(soak.so_far()):
                return at.model_copy(update={"taken": taken})
    except tester.SilenceError:
        return at.model_copy(update={"pauses": at.pauses + 1, "taken": taken})
    raise tester.failure(host, "ended too early" if taken else "ended without a result")


def _ended(seen: Measurement, died: bool) -> Measurement:
    return seen.model_copy(update={"fault": DIED}) if died else seen
