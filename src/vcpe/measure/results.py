"""What the tester counted. docs/run-folder.md describes each field."""

import json
from typing import Any, Literal

from vcpe.campaign.plan import Stream, Traffic
from vcpe.lab.chain import SIDES, Side
from vcpe.measure.distribution import Distribution, encode_buckets
from vcpe.model import Model
from vcpe.wan.results import Simulated, Transfer

# The side that each direction leaves from, and the side that it arrives on.
PATHS: dict[str, tuple[Side, Side]] = {"upstream": ("lan", "wan"), "downstream": ("wan", "lan")}
DISTRIBUTIONS = ("latency", "jitter", "ipdv_rises", "ipdv_falls", "send_gap")

Limit = Literal["device", "tester", "max"]


class PortResult(Model):
    resolved: bool
    arp_requests: int
    dropped: int  # by the tester's own receiver
    corrupt: int
    foreign: int
    sent: int = 0  # these two with ARP and the warm-up
    received: int = 0


class RtpJitter(Model):
    mean_ns: float
    max_ns: float


class TimedFrame(Model):
    sequence: int
    sent_unix_ns: int
    delay_ns: int


class StreamResult(Stream):
    slots: int
    skipped: int
    send_failures: int
    sent: int
    received: int
    lost: int
    duplicates: int
    reordered: int
    too_late: int
    negative_delays: int
    remarked: int
    hops: tuple[int, int] | None  # the fewest and the most routers that a frame crossed
    latency: Distribution | None
    jitter: Distribution | None
    ipdv_rises: Distribution | None = None
    ipdv_falls: Distribution | None = None
    send_gap: Distribution | None = None
    rtp_jitter: RtpJitter | None = None
    worst: tuple[TimedFrame, ...] = ()
    arrival_span_ns: int = 0
    flow: str | None = None  # these two in a WAN
    receiver: str | None = None


class IntervalStream(Model):
    sent: int
    lost: int
    latency_ns: tuple[int, float, int] | None  # minimum, mean and maximum
    jitter_max_ns: int | None


class Interval(Model):
    started_unix_ns: int
    duration_ns: int
    invalid_reasons: tuple[str, ...]
    streams: tuple[IntervalStream, ...]


class SearchStep(Model):
    pps: float
    sent: int
    lost: int
    invalid_reasons: tuple[str, ...]


class FoundRate(Model):
    pps: float | None  # each way; None where even the lowest rate failed
    limit: Limit


class SearchResult(Model):
    ndr: FoundRate
    pdr: FoundRate
    steps: tuple[SearchStep, ...]


class Measurement(Model):
    backend: str
    clock: str
    started_unix_ns: int
    duration_ns: int = 0
    clock_step_ns: int
    ports: dict[str, PortResult]  # by side, or in a WAN by host
    streams: tuple[StreamResult, ...]
    intervals: tuple[Interval, ...] = ()
    search: SearchResult | None = None
    fault: str | None = None  # why it was not measured to its end
    other_streams: tuple[StreamResult, ...] = ()  # of a WAN: those of every UDP flow but the first
    transfers: tuple[Transfer, ...] = ()
    simulated: tuple[Simulated, ...] = ()

    @property
    def every_stream(self) -> tuple[StreamResult, ...]:
        return (*self.streams, *self.other_streams)

    @property
    def max_ns(self) -> int | None:
        """Of invalid intervals too."""
        parts = [stream.latency_ns[2] for part in self.intervals for stream in part.streams if stream.latency_ns]
        return max([*parts, *(stream.latency.max_ns for stream in self.streams if stream.latency)], default=None)


def parse_result(line: str, traffic: Traffic) -> Measurement:
    raw = json.loads(line)
    ends = {side: PortResult(**port) for side, port in zip(SIDES, raw["ports"], strict=True)}
    streams = [
        stream_result(stream, counts, ends[PATHS[stream.direction][1]])
        for stream, counts in zip(traffic.streams, raw["streams"], strict=True)
    ]
    return Measurement(**raw | {"ports": ends, "streams": streams, "fault": None if raw["last"] else "was cut short"})


def stream_result(stream: Stream, counts: dict[str, Any], receiver: PortResult) -> StreamResult:
    distributions = {
        name: Distribution(**found, histogram=encode_buckets(found["buckets"]))
        for name in DISTRIBUTIONS
        if (found := counts[name])
    }
    lost = max(0, counts["sent"] - counts["received"] - receiver.dropped)
    # run.json holds a replay once.
    return StreamResult(**dict(stream) | counts | distributions | {"replay": None}, lost=lost)
