"""Reading a folder of runs as nights: those that passed, those that failed, and those that are missing."""

import itertools
import statistics
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from vcpe.errors import InputError
from vcpe.history.digest import Answer, Outline, Read, read_summary
from vcpe.history.folder import Note, read_notes
from vcpe.model import Model
from vcpe.text import counted

DAY = timedelta(days=1)
_RECENT = 14


class Night(Model):
    run: str | None  # its folder's name
    started: datetime
    state: Literal["passed", "undecided", "gate failed", "failed", "missing"]
    reason: str | None = None
    campaign: str | None = None
    label: str | None = None


@dataclass(frozen=True)
class Nights:
    runs: list[Night]  # in order of time
    of_job: list[Night]  # without the runs that someone put among those of "vcpe nightly"
    unreadable: list[str]

    def with_missing(self) -> list[Night]:
        """By the gap and not by the calendar, since a timer may fire on either side of midnight."""
        missing = [
            Night(run=None, started=earlier.started + days * DAY, state="missing")
            for earlier, later in itertools.pairwise(self.of_job)
            for days in range(1, round((later.started - earlier.started) / DAY))
        ]
        return sorted([*self.runs, *missing], key=lambda night: night.started)

    def stopped_by(self) -> datetime:
        """When the job will have missed two of its turns."""
        gaps = [later.started - earlier.started for earlier, later in itertools.pairwise(self.of_job[-_RECENT:])]
        return self.of_job[-1].started + 2 * max(DAY, statistics.median_low(gaps or [DAY]))


def _names(checks: Collection[Answer]) -> str:
    return ", ".join(dict.fromkeys(f"{check.profile} {check.metric} {check.kind}" for check in checks))


def gaps_text(valid: int, planned: int) -> str | None:
    return f"only {valid:,} of {counted(planned, 'trial')} gave a valid result" if valid < planned else None


def _state(summary: Outline, note: Note | None) -> tuple[str, str | None]:
    gaps, failure = gaps_text(summary.valid_trials, summary.planned_trials), note and note.failure
    if gaps and (note is None or failure):
        return "failed", failure or gaps
    if failed := [check for check in summary.gates if check.state == "failed"]:
        return "gate failed", _names(failed)
    if failure:
        return "failed", failure
    undecided = [check for check in summary.gates if check.state == "undecided"]
    return ("undecided", _names(undecided)) if undecided else ("passed", None)


def _folders(folder: Path, notes: Collection[str]) -> Iterator[Path]:
    """Each run once: by its own folder, or else by a link. A night's name comes before any other link's."""
    seen = set()
    found = [path.parent for path in folder.glob("*/run.json")]
    for run in sorted(found, key=lambda it: (it.name not in notes, it.is_symlink(), it.name == "latest", it.name)):
        if (real := run.resolve()) not in seen:
            seen.add(real)
            yield run


def read_nights(folder: Path, model: type[Read], take: Callable[[Night, Read], None]) -> Nights:
    """`take` is shown each summary once, in no order."""
    notes, nights, unreadable = read_notes(folder), {}, []
    for run in _folders(folder, notes):
        try:
            summary = read_summary(run, model)
        except InputError as error:
            unreadable.append(str(error))
            continue
        state, reason = _state(summary, notes.get(run.name))
        own = {"started": summary.started, "campaign": summary.campaign, "label": summary.label}
        nights[run.name] = Night.model_validate({"run": run.name, "state": state, "reason": reason, **own})
        take(nights[run.name], summary)
    for name, note in notes.items():
        reason = note.failure or "its run is gone, or cannot be read"
        nights.setdefault(name, Night(run=name, started=note.started, state="failed", reason=reason, label=note.label))
    if not nights:
        one_run = "is one run" if (folder / "run.json").exists() else "holds no run that can be read"
        raise InputError("\n".join([*unreadable, f"{folder}: {one_run}. Give the folder that the run folders are in."]))
    runs = sorted(nights.values(), key=lambda night: (night.started, night.run))
    return Nights(runs, _of_job(runs, notes), unreadable)


def _of_job(runs: Sequence[Night], notes: Collection[str]) -> list[Night]:
    first = next((index for index, night in enumerate(runs) if night.run in notes), len(runs))
    return [night for index, night in enumerate(runs) if index < first or night.run in notes]
