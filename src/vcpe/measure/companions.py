"""What runs on a node beside a trial: one for each of the campaign's dimensions, and the meter of CPU time."""

from collections.abc import Callable
from typing import Any, NamedTuple

from vcpe.host.shell import Host
from vcpe.measure import activity, neighbours, usage
from vcpe.measure.clocks import ClockMatch
from vcpe.node.machine import Machine
from vcpe.records.audit import Audit
from vcpe.records.measurement import Measurement
from vcpe.runtimes.running import Running
from vcpe.spec.plan import Trial


class Companion(NamedTuple):
    start: Callable[[Host, Trial, Running, Audit, Machine], None]
    # Gives fields of the NodeView.
    stop: Callable[[Host, Trial, Running, Audit, Measurement, ClockMatch], dict[str, Any]]


# By the field of Levels, in the order in which they start.
COMPANIONS = {
    "neighbour": Companion(neighbours.start, neighbours.stop),
    "sampling_s": Companion(activity.start, activity.stop),
}


def companions_of(trial: Trial, chain: Running) -> list[Companion]:
    found = [companion for field, companion in COMPANIONS.items() if getattr(trial, field) is not None]
    return found + [Companion(usage.start, usage.stop)] * usage.is_metered(trial, chain)
