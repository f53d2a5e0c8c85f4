"""Reading a folder of runs as nights: those that passed, those that failed, and those that are missing."""

import contextlib
import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from vcpe.analysis.answers import Check
from vcpe.analysis.summary import Summary, summarise
from vcpe.errors import InputError
from vcpe.history.folder import Note, read_notes
from vcpe.model import Model
from vcpe.store.folder import load_run
from vcpe.store.records import FORMAT
from vcpe.text import counted


class Night(Model):
    run: str | None  # its folder's name
    started: datetime
    state: Literal["passed", "undecided", "gate failed", "failed", "missing"]
    reason: str | None = None


@dataclass(frozen=True)
class Entry:
    night: Night
    summary: Summary | None = None


def _summary(folder: Path) -> Summary:
    """The stored one, unless it is behind its trials or of another format: a year of trial files would take minutes."""
    with contextlib.suppress(OSError, ValidationError):
        stored = Summary.model_validate_json((folder / "summary.json").read_bytes())
        if stored.format == FORMAT and stored.trial_files == sum(1 for _ in folder.glob("trials/[!.]*.json")):
            return stored
    return summarise(load_run(folder))


def _names(checks: Collection[Check]) -> str:
    return ", ".join(dict.fromkeys(f"{check.profile} {check.metric} {check.kind}" for check in checks))


def _entry(name: str, summary: Summary, note: Note | None) -> Entry:
    night = Night(run=name, started=summary.started, state="passed")
    gaps = f"only {summary.valid_trials:,} of {counted(summary.planned_trials, 'trial')} gave a valid result"
    incomplete = summary.valid_trials < summary.planned_trials
    if incomplete and (note is None or note.failure):
        night = night.model_copy(update={"state": "failed", "reason": note.failure if note else gaps})
    elif failed := summary.failed_checks:
        night = night.model_copy(update={"state": "gate failed", "reason": _names(failed)})
    elif note and note.failure:
        night = night.model_copy(update={"state": "failed", "reason": note.failure})
    elif undecided := [check for check in summary.gates if check.state == "undecided"]:
        night = night.model_copy(update={"state": "undecided", "reason": _names(undecided)})
    return Entry(night, summary)


def _missing(earlier: Night, later: Night) -> Iterator[Entry]:
    """By the gap and not by the calendar, since a timer may fire on either side of midnight."""
    for days in range(1, round((later.started - earlier.started) / timedelta(days=1))):
        yield Entry(Night(run=None, started=earlier.started + timedelta(days=days), state="missing"))


def _runs(folder: Path, notes: Collection[str]) -> list[Path]:
    """Each once. A link counts only where it stands for a night that was moved."""
    found = sorted(path.parent for path in folder.glob("*/run.json"))
    moved = {run.resolve(): run for run in found if run.is_symlink() and run.name in notes}
    return list(({run.resolve(): run for run in found if not run.is_symlink()} | moved).values())


def read_nights(folder: Path) -> tuple[list[Entry], list[str]]:
    """In order of time, and what could not be read."""
    notes, entries, unreadable = read_notes(folder), {}, []
    for run in _runs(folder, notes):
        try:
            entries[run.name] = _entry(run.name, _summary(run), notes.get(run.name))
        except InputError as error:
            unreadable.append(str(error))
    for name, note in notes.items():
        reason = note.failure or "its run is gone, or cannot be read"
        entries.setdefault(name, Entry(Night(run=name, started=note.started, state="failed", reason=reason)))
    if not entries:
        one_run = "is one run" if (folder / "run.json").exists() else "holds no run that can be read"
        raise InputError("\n".join([*unreadable, f"{folder}: {one_run}. Give the folder that the run folders are in."]))
    found = sorted(entries.values(), key=lambda entry: entry.night.started)
    gaps = [entry for a, b in itertools.pairwise(found) for entry in _missing(a.night, b.night)]
    return sorted([*found, *gaps], key=lambda entry: entry.night.started), unreadable
