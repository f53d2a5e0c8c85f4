"""Why a trial's worst frames were late. docs/causes.md describes the method."""

from typing import Literal

from vcpe.model import Model
from vcpe.records.measurement import TimedFrame
from vcpe.spec.campaign import Direction

CauseKind = Literal["task", "interrupt", "stopped", "queue", "tester", "hypervisor", "unknown"]
SENT_LATE = "the tester sent late"


class DelayShare(Model):
    kind: CauseKind
    name: str
    cpu: int | None = None
    ns: int


class Slice(DelayShare):
    at_ns: int  # after the frame was sent


class LateFrame(TimedFrame):
    name: str | None  # these four of its stream
    tenant: int | None
    direction: Direction
    dscp: int
    is_held: bool  # its time is when it was due, and its delay how much later the tester sent it
    clock_error_ns: int = 0
    shares: tuple[DelayShare, ...] = ()
    waits: tuple[Slice, ...] = ()  # the stalls that make up those shares
    timeline: tuple[Slice, ...] = ()  # what held each CPU around it

    def overlaps(self, other: TimedFrame) -> bool:
        return -self.delay_ns < self.sent_unix_ns - other.sent_unix_ns < other.delay_ns


class Trace(Model):
    cpus: tuple[int, ...]
    frames: tuple[LateFrame, ...]  # the worst first
