"""Each flow's figures at each receiver, round by round."""

import statistics
from collections.abc import Iterator, Sequence

from vcpe.analysis.figures import Figures
from vcpe.records.measurement import StreamResult
from vcpe.records.run import TrialRecord
from vcpe.records.wan import FlowCell, QueueDrops
from vcpe.spec.wan.graph import UDP_HEADERS_BYTES

TOTAL = "all flows"


def _of_stream(stream: StreamResult) -> Figures:
    """Throughput is by the times of arrival, since a queue may still be emptying when the sender stops."""
    bits = 8 * (stream.sizes[0] - UDP_HEADERS_BYTES) * (stream.received - 1)
    return {
        "throughput_mbps": 1000 * bits / stream.arrival_span_ns if stream.arrival_span_ns else 0,
        **({"loss_percent": 100 * stream.lost / stream.sent} if stream.sent else {}),
        **({"delay_ms": stream.latency.mean_ns / 1e6} if stream.latency else {}),
        **({"jitter_ms": stream.jitter.mean_ns / 1e6} if stream.jitter else {}),
    }


def _of_trial(trial: TrialRecord) -> Iterator[tuple[str, str, str, Figures]]:
    measured = [(it.flow or "", it.receiver or "", "tester", _of_stream(it)) for it in trial.every_stream]
    measured += [(it.flow, it.receiver, "iperf3", {"throughput_mbps": it.bps / 1e6}) for it in trial.transfers]
    yield from measured
    if len({flow for flow, *_ in measured}) > 1:
        yield TOTAL, "", "sum", {"throughput_mbps": sum(figures["throughput_mbps"] for *_, figures in measured)}
    for it in (it for it in trial.simulated if it.sent):
        figures = {"throughput_mbps": it.bps / 1e6, "loss_percent": 100 - 100 * it.received / it.sent}
        timed = {name: value for name in ("delay_ms", "jitter_ms") if (value := getattr(it, name)) is not None}
        yield it.flow, it.receiver, "ns-2", figures | timed


def flow_cells(trials: Sequence[TrialRecord]) -> list[FlowCell]:
    """Of one cell. A round is the mean of its attempts; an invalid one has no throughput, as the tester fell short."""
    found: dict[tuple[str, str, str], dict[int, dict[str, list[float]]]] = {}
    for trial in (trial for trial in trials if not trial.yielded):
        for flow, receiver, source, figures in _of_trial(trial):
            values = found.setdefault((flow, receiver, source), {}).setdefault(trial.round, {})
            for metric in (metric for metric in figures if trial.valid or metric != "throughput_mbps"):
                values.setdefault(metric, []).append(figures[metric])
    return [
        FlowCell(
            **trials[0].model_dump(include={"profile", "factors"}),
            flow=flow,
            receiver=receiver,
            source=source,
            rounds={number: {name: statistics.fmean(it[name]) for name in it} for number, it in rounds.items()},
        )
        for (flow, receiver, source), rounds in found.items()
    ]


def queue_drops(trials: Sequence[TrialRecord]) -> list[QueueDrops]:
    def total(name: str) -> int:
        return sum(trial.counters.get(name, 0) for trial in trials)

    names = dict.fromkeys(name for trial in trials for name in trial.counters)
    places = [name.removesuffix(".dropped") for name in names if name.startswith("wan.") and name.endswith(".dropped")]
    cell = trials[0].model_dump(include={"profile", "factors"})
    return [
        QueueDrops(**cell, hop=(near, far), queue=queue, sent=total(f"{it}.sent"), dropped=total(f"{it}.dropped"))
        for it in places
        for _, near, far, queue in [it.split(".", 3)]
    ]
