"""What a node showed during a trial: counters, losses by hop, activity, other load and cost."""

from pydantic import computed_field

from vcpe.model import Model
from vcpe.records.measurement import TimedFrame
from vcpe.records.trace import Trace
from vcpe.spec.campaign import Direction

# Keyed "switch.PORT.COUNTER", "ROUTER.SIDE.COUNTER" or "ROUTER.drops.REASON".
Counters = dict[str, int]
SHAPED = "shaped"  # the reason for a drop that a shaper is there for
SHAPED_EF = "shaped_ef"
SMIS = "node.firmware.smis"  # the counter of system management interrupts

Rates = dict[str, float]  # each counter's rise in a second


class Spike(TimedFrame):
    direction: Direction
    rates: Rates


class Activity(Model):
    period_s: float
    cpus: tuple[int, ...]
    cost_percent: float  # of one CPU, for the sampler itself
    usual: Rates  # the median of the trial's periods
    spikes: tuple[Spike, ...]


class HopLoss(Model):
    direction: Direction
    place: str
    frames: int  # with those of the warm-up
    drops: Counters = {}


BUSY_PERCENT = 10.0
STEAL = "the hypervisor (steal)"


class OtherLoad(Model):
    percent: float  # of the datapath's CPUs, steal included
    steal_percent: float
    causes: tuple[str, ...] = ()  # named only when it is busy
    waited_s: float = 0  # what waiting for quiet, and repeating this attempt, cost the run

    @property
    def is_busy(self) -> bool:
        return self.percent > BUSY_PERCENT


class Usage(Model):
    """CPU time in a second of the window, so 1 is one CPU kept busy."""

    span_s: float  # of the window, between the two readings
    switch: float
    functions: float  # their processes or guests; one that is the node's own kernel counts in the other two
    kernel: float | None  # what no process had: interrupts and kernel threads. None in a container.
    watts: float | None = None  # of the CPU packages, from just before the warm-up until after the drain

    @computed_field  # type: ignore[prop-decorator]
    @property
    def cpus(self) -> float:
        return round(self.switch + self.functions + (self.kernel or 0), 4)


class NodeView(Model):
    """What the node showed of a trial."""

    counters: dict[str, int] = {}
    losses: tuple[HopLoss, ...] = ()
    activity: Activity | None = None
    other_load: OtherLoad | None = None
    usage: Usage | None = None
    trace: Trace | None = None
