"""What a WAN adds to a trial and to a summary. docs/run-folder.md describes each field."""

from vcpe.model import Model
from vcpe.records.findings import Judged


def flow_label(flow: str, receiver: str | None) -> str:
    return f"{flow} to {receiver}"


class Transfer(Model):
    """A TCP flow, as iperf3 tells of it. It knows no delay, jitter or loss."""

    flow: str
    receiver: str
    bps: float  # of payload, at the receiver
    retransmits: int | None
    mss: int | None
    congestion: str | None


class Simulated(Model):
    flow: str
    receiver: str
    sent: int
    received: int
    bps: float
    delay_ms: float | None
    jitter_ms: float | None


class FlowCell(Model):
    profile: str
    factors: dict[str, str]
    flow: str
    receiver: str
    source: str  # tester, iperf3 or ns-2
    rounds: dict[int, dict[str, float]]  # throughput_mbps, and for UDP loss_percent, delay_ms and jitter_ms

    @property
    def simulated(self) -> bool:
        return self.source == "ns-2"

    def values(self, metric: str) -> dict[int, float]:
        return {number: figures[metric] for number, figures in self.rounds.items() if metric in figures}


class QueueDrops(Model):
    profile: str
    factors: dict[str, str]
    hop: tuple[str, str]
    queue: str
    sent: int
    dropped: int


class WanSummary(Model):
    flows: tuple[FlowCell, ...]
    drops: tuple[QueueDrops, ...]
    findings: tuple[Judged, ...]
