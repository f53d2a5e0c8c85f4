"""The tables beyond latency, jitter and loss: rates, other measures of variation, voice, and the worst moments."""

from vcpe.analysis.searches import Rates
from vcpe.analysis.summary import Summary
from vcpe.analysis.voice import JITTER_BUFFER_MS, PACKETISATION_MS
from vcpe.report.tables import CELL, Table
from vcpe.report.wording import MISSING, case, clock_time, significant
from vcpe.store.folder import Run

VOICE_ASSUMES = f"{PACKETISATION_MS} ms packets, loss concealment and a fixed jitter buffer of {JITTER_BUFFER_MS} ms"
_WORST_SHOWN = 5
_LIMITS = {"device": "device", "tester": "tester-limited", "max": "the search's max"}


def _rates(rates: Rates) -> tuple[str, str, str]:
    spread = f"{rates.low:,.0f}–{rates.high:,.0f}" if rates.low < rates.high else MISSING
    return (
        f"{rates.median:,.0f}" if rates.median else "below min",
        spread,
        ", ".join(map(_LIMITS.__getitem__, rates.limits)),
    )


def searches(summary: Summary) -> Table:
    rows = [(it.topology, case(it), it.profile, *_rates(it.ndr_pps), *_rates(it.pdr_pps)) for it in summary.searches]
    return Table((*CELL, "NDR", "Range", "Limit", "PDR", "Range", "Limit"), rows, range(3, 9))


def variation_and_voice(summary: Summary) -> Table:
    rows = [
        (
            *(cell.topology, case(cell), cell.profile),
            *(significant(value) for _, value in cell.variation_us),
            *(f"{voice.r:.1f}", f"{voice.mos:.2f}", f"{significant(voice.g114_percent, 2)} %"),
            "met" if voice.y1541_class_0 else "missed",
        )
        for cell in summary.cells
        if cell.variation_us and (voice := cell.voice)
    ]
    headers = ("PDV", "IPDV min", "max", "RTP jitter mean", "max", "R", "MOS", "G.114", "Y.1541 class 0")
    return Table((*CELL, *headers), rows, range(3, 11))


def worst_frames(run: Run) -> Table:
    """Each profile's."""
    rows = []
    for profile in run.record.campaign.profiles:
        trials = [trial for trial in run.trials if trial.profile == profile.name and trial.valid and not trial.search]
        frames = [(frame, stream, trial) for trial in trials for stream in trial.streams for frame in stream.worst]
        rows += [
            (
                *(trial.topology, case(trial), trial.profile, significant(frame.delay_ns / 1000)),
                *(clock_time(frame.sent_unix_ns), stream.direction, f"{trial.id}-{trial.attempt}"),
            )
            for frame, stream, trial in sorted(frames, key=lambda found: -found[0].delay_ns)[:_WORST_SHOWN]
        ]
    return Table((*CELL, "Latency µs", "Sent, UTC", "Direction", "Attempt"), rows, range(3, 4))


def soaks(run: Run) -> Table:
    rows = []
    for trial in (trial for trial in run.trials if trial.intervals):
        valid = [interval for interval in trial.intervals if not interval.invalid_reasons]
        lossy = [interval for interval in valid if any(stream.lost for stream in interval.streams)]
        counts = (len(trial.intervals), len(trial.intervals) - len(valid), len(lossy))
        first_loss = clock_time(lossy[0].started_unix_ns) if lossy else MISSING
        rows.append((trial.topology, case(trial), trial.profile, *(f"{count:,}" for count in counts), first_loss))
    return Table((*CELL, "Intervals", "Invalid", "With loss", "First loss, UTC"), rows, range(3, 6))
