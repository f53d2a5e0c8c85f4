"""The tables beyond latency, jitter and loss: rates, other measures of variation, voice, and the worst moments."""

from vcpe.analysis.outages import CellOutage, lossy_stretches
from vcpe.analysis.searches import Rates
from vcpe.analysis.summary import Summary
from vcpe.analysis.voice import G114, JITTER_BUFFER_MS, PACKETISATION_MS, Y1541
from vcpe.report.sla import budget_words
from vcpe.report.tables import CELL, Table, where
from vcpe.report.wording import MISSING
from vcpe.store.folder import Run
from vcpe.text import clock_time, duration_text, significant

VOICE_ASSUMES = f"{PACKETISATION_MS} ms packets, loss concealment and a fixed jitter buffer of {JITTER_BUFFER_MS} ms"
EVENTS_SHOWN = 50
_EVENT = ("Stream", "Attempt", "From, UTC", "For")
_WORST_SHOWN = 5
_LIMITS = {"device": "device", "tester": "tester-limited", "max": "the search's max"}


def _rates(rates: Rates) -> tuple[str, str, str]:
    spread = f"{rates.low:,.0f}–{rates.high:,.0f}" if rates.low < rates.high else MISSING
    median = f"{rates.median:,.0f}" if rates.median else "below min"
    return median, spread, ", ".join(map(_LIMITS.__getitem__, rates.limits))


def searches(summary: Summary) -> Table:
    rows = [(*where(it), *_rates(it.ndr_pps), *_rates(it.pdr_pps)) for it in summary.searches]
    return Table((*CELL, "NDR", "Range", "Limit", "PDR", "Range", "Limit"), rows, range(3, 9))


def variation_and_voice(summary: Summary) -> Table:
    g114, y1541 = (budget_words(summary, source) for source in (G114, Y1541))
    rows = [
        (
            *where(cell),
            *(significant(value) for _, value in cell.variation_us),
            *(f"{voice.r:.1f}", f"{voice.mos:.2f}", f"{significant(voice.g114_percent, 2)} %, {g114[cell.key]}"),
            y1541[cell.key],
        )
        for cell in summary.cells
        if cell.variation_us and (voice := cell.voice)
    ]
    headers = ("PDV", "IPDV min", "max", "RTP jitter mean", "max", "R", "MOS", G114, Y1541)
    return Table((*CELL, *headers), rows, range(3, 11))


def worst_frames(run: Run) -> Table:
    """Each profile's."""
    rows = []
    for profile in run.record.campaign.profiles:
        trials = [trial for trial in run.trials if trial.profile == profile.name and trial.valid and not trial.search]
        frames = [(frame, stream, trial) for trial in trials for stream in trial.streams for frame in stream.worst]
        rows += [
            (*where(it), significant(frame.delay_ns / 1000), clock_time(frame.sent_unix_ns), stream.way, it.name)
            for frame, stream, it in sorted(frames, key=lambda found: -found[0].delay_ns)[:_WORST_SHOWN]
        ]
    return Table((*CELL, "Latency µs", "Sent, UTC", "Direction", "Attempt"), rows, range(3, 4))


def soaks(run: Run) -> Table:
    rows = []
    for trial in (trial for trial in run.trials if trial.intervals):
        invalid = sum(bool(interval.invalid_reasons) for interval in trial.intervals)
        resumed = sum(bool(interval.resumed_after) for interval in trial.intervals)
        counts = (len(trial.intervals), invalid, resumed)
        rows.append((*where(trial), trial.name, *(f"{count:,}" for count in counts)))
    return Table((*CELL, "Attempt", "Intervals", "Invalid", "Gaps"), rows, range(4, 7))


def outages(summary: Summary) -> Table:
    found = [(cell, outage) for cell in summary.cells for outage in cell.outages]
    longest = sorted(found, key=lambda pair: -pair[1].duration_ns)[:EVENTS_SHOWN]
    rows = [(*where(cell), *_event(it)) for cell, it in sorted(longest, key=lambda pair: pair[1].started_unix_ns)]
    return Table((*CELL, *_EVENT), rows, range(6, 7))


def lossy_intervals(run: Run) -> Table:
    found = [(trial, stretch) for trial in run.trials for stretch in lossy_stretches(trial)]
    worst = sorted(found, key=lambda pair: -pair[1].lost)[:EVENTS_SHOWN]
    worst.sort(key=lambda pair: pair[1].started_unix_ns)
    rows = [(*where(trial), *_event(it), f"{it.lost:,}", f"{it.sent:,}") for trial, it in worst]
    return Table((*CELL, *_EVENT, "Lost", "Of"), rows, range(6, 9))


def _event(it: CellOutage) -> tuple[str, ...]:
    return it.stream, it.attempt, clock_time(it.started_unix_ns), duration_text(it.duration_ns / 1e9)
