"""Each metric that is a time, read from what the tester counted of one stream."""

from collections.abc import Sequence

from vcpe.records.measurement import RtpJitter, StreamResult
from vcpe.records.pool import Pool
from vcpe.spec.metrics import TIMES


def pool_of(streams: Sequence[StreamResult], source: str) -> Pool | None:
    found = [distribution for stream in streams if (distribution := getattr(stream, source))]
    return Pool.of(found) if found else None


def add_rtp_jitter(streams: Sequence[StreamResult]) -> RtpJitter | None:
    parts = [(it.rtp_jitter, it.jitter.count) for it in streams if it.rtp_jitter and it.jitter]
    if not parts:
        return None
    mean_ns = sum(part.mean_ns * count for part, count in parts) / sum(count for _, count in parts)
    return RtpJitter(mean_ns=mean_ns, max_ns=max(part.max_ns for part, _ in parts))


def times_ns(streams: Sequence[StreamResult]) -> dict[str, float]:
    """By metric, of these results taken together. One that they did not time is left out."""
    pools = {source: pool_of(streams, source) for source in ("latency", "jitter", "due_latency")}
    found = {it.name: pool.figure_ns(it.statistic) for it in TIMES if (pool := pools.get(it.source))}
    signed = [(sign, it) for each in streams for sign, it in ((1, each.ipdv_rises), (-1, each.ipdv_falls)) if it]
    if ipdv := [sign * ns for sign, it in signed for ns in (it.min_ns, it.max_ns)]:
        found |= {"ipdv_min": min(ipdv), "ipdv_max": max(ipdv)}
    if rtp := add_rtp_jitter(streams):
        found |= {"rtp_jitter_mean": rtp.mean_ns, "rtp_jitter_max": rtp.max_ns}
    return found
