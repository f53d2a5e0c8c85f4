"""What the tester counted. docs/run-folder.md describes each field."""

from typing import Literal

from pydantic import NonNegativeInt as Count

from vcpe.addresses import Side
from vcpe.model import Model
from vcpe.records.distribution import Distribution
from vcpe.records.wan import Simulated, Transfer, flow_label
from vcpe.spec.plan import Stream

# The side that each direction leaves from, and the side that it arrives on.
PATHS: dict[str, tuple[Side, Side]] = {"upstream": ("lan", "wan"), "downstream": ("wan", "lan")}
DISTRIBUTIONS = ("latency", "due_latency", "jitter", "ipdv_rises", "ipdv_falls", "send_gap")

Limit = Literal["device", "tester", "max"]


class PortResult(Model):
    resolved: bool
    arp_requests: int
    dropped: Count  # by the tester's own receiver
    corrupt: int
    foreign: int
    sent: int = 0  # these two with ARP and the warm-up
    received: int = 0
    crossed: Count = 0  # one tenant's frames, on another's VLAN
    silent_tenants: tuple[int, ...] = ()  # whose gateway is not resolved, where there are several
    lacks_ipv6: bool = False  # it answered ARP, but no neighbour solicitation


class RtpJitter(Model):
    mean_ns: float
    max_ns: float


class TimedFrame(Model):
    sequence: int
    sent_unix_ns: int
    delay_ns: int


class Outage(Model):
    started_unix_ns: int
    duration_ns: int
    frames: int


class StreamResult(Stream):
    slots: Count
    skipped: Count
    send_failures: Count
    sent: Count
    received: Count
    lost: Count
    duplicates: Count
    reordered: Count
    too_late: Count
    negative_delays: Count
    remarked: Count
    hops: tuple[int, int] | None  # the fewest and the most routers that a frame crossed
    latency: Distribution | None
    jitter: Distribution | None
    due_latency: Distribution | None = None  # from when each slot was due, those that were missed too
    ipdv_rises: Distribution | None = None
    ipdv_falls: Distribution | None = None
    send_gap: Distribution | None = None
    rtp_jitter: RtpJitter | None = None
    worst: tuple[TimedFrame, ...] = ()
    held: tuple[TimedFrame, ...] = ()  # the slots that the tester came to latest: when each was due, and how late
    outages: tuple[Outage, ...] = ()  # a soak's are in its intervals
    arrival_span_ns: int = 0
    flows_opened: int | None = None  # these two downstream, through a firewall or a NAT
    opened_from: str | None = None  # the LAN's address, as the WAN saw it
    flow: str | None = None  # these two in a WAN
    receiver: str | None = None

    @property
    def label(self) -> str:
        return flow_label(self.flow, self.receiver) if self.flow else self.way

    def offered(self, duration_s: float) -> tuple[int, int]:
        """Frames sent and lost. Where the device let no window begin, all that were due are lost."""
        return (self.sent, self.lost) if self.slots else (max(1, round(self.pps * duration_s)),) * 2


class IntervalStream(Model):
    sent: Count
    lost: Count
    latency_ns: tuple[int, float, int] | None  # minimum, mean and maximum
    jitter_max_ns: int | None
    others_ns: dict[str, float] = {}  # the remaining metrics, by name
    outages: tuple[Outage, ...] = ()
    spare_drops: int | None = None  # the tester's own, beyond what is missing here: they are the next interval's

    @property
    def figures_ns(self) -> dict[str, float]:
        least, mean, most = self.latency_ns or (None, None, None)
        own = {"latency_min": least, "latency_mean": mean, "latency_max": most, "jitter_max": self.jitter_max_ns}
        return self.others_ns | {name: value for name, value in own.items() if value is not None}


class Interval(Model):
    started_unix_ns: int
    duration_ns: int
    invalid_reasons: tuple[str, ...]
    streams: tuple[IntervalStream, ...]
    clock_step_ns: int = 0
    spoils_next: bool = False
    resumed_after: str | None = None  # the fault that came before it

    @property
    def ended_unix_ns(self) -> int:
        return self.started_unix_ns + self.duration_ns


class SearchStep(Model):
    pps: float
    sent: int
    lost: int
    invalid_reasons: tuple[str, ...]
    loss_ratio: float | None = None  # of the direction that lost most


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
    discarded_streams: tuple[StreamResult, ...] = ()  # of a soak: the sum of its invalid intervals
    search: SearchResult | None = None
    fault: str | None = None  # why it was not measured to its end
    other_streams: tuple[StreamResult, ...] = ()  # of a WAN: those of every UDP flow but the first
    transfers: tuple[Transfer, ...] = ()
    simulated: tuple[Simulated, ...] = ()

    @property
    def ended_unix_ns(self) -> int:
        return self.intervals[-1].ended_unix_ns if self.intervals else self.started_unix_ns + self.duration_ns

    @property
    def every_stream(self) -> tuple[StreamResult, ...]:
        return (*self.streams, *self.other_streams)

    @property
    def crossed(self) -> int:
        return sum(port.crossed for port in self.ports.values())

    @property
    def max_ns(self) -> int | None:
        """Of invalid intervals too."""
        parts = [stream.latency_ns[2] for part in self.intervals for stream in part.streams if stream.latency_ns]
        return max([*parts, *(stream.latency.max_ns for stream in self.streams if stream.latency)], default=None)


class Calibration(Measurement):
    loop: str  # what joined the ports
