"""What a WAN's trial holds beyond the tester's streams. docs/run-folder.md describes each field."""

from vcpe.model import Model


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
