"""The nightly history: a folder of runs, a note on each night, and the name of the accepted run."""

import contextlib
import os
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

from pydantic import AwareDatetime, ValidationError

from vcpe.errors import InputError, LabError
from vcpe.model import Model
from vcpe.resources import resource
from vcpe.store.files import make_folder, write_atomically

_NOTES, _ACCEPTED, _LATEST = "nights", "accepted", "latest"
_MB = 1024 * 1024


class Note(Model):
    """Written before the night's run, so that one which never got a folder still shows."""

    started: AwareDatetime
    failure: str | None = "it has not ended, or was killed"


def default_history() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state").expanduser() / "vcpe/history"


def prepare(history: Path) -> None:
    checkout = resource("roles").parent
    if (checkout / "pyproject.toml").exists() and history.resolve().is_relative_to(checkout):
        raise InputError(f"{history}: is inside the checkout, which CI wipes. Give --history a folder outside it.")
    try:
        make_folder(history / _NOTES)
    except OSError as error:
        raise InputError(f"{history}: cannot hold the history: {error.strerror}. Choose another folder.") from None


def write_note(run: Path, note: Note) -> None:
    write_atomically(run.parent / _NOTES / f"{run.name}.json", note.model_dump_json(indent=1) + "\n")


def begin_night(run: Path, note: Note) -> None:
    """The link gives a CI job one path for the newest night's files, and never an older night's."""
    write_note(run, note)
    link = run.parent / _LATEST
    if link.is_symlink():
        link.unlink()
    with contextlib.suppress(OSError):
        link.symlink_to(run.name)


def read_notes(history: Path) -> dict[str, Note]:
    notes = {}
    for path in sorted(history.glob(f"{_NOTES}/[!.]*.json")):
        with contextlib.suppress(OSError, ValidationError):
            notes[path.stem] = Note.model_validate_json(path.read_bytes())
    return notes


def accepted_run(history: Path) -> Path | None:
    path = history / _ACCEPTED
    if not path.is_file():
        return None
    run = history / path.read_text("utf-8-sig", "replace").strip()
    if not (run / "run.json").is_file():
        raise InputError(f'{path}: names {run.name}, which is no run here. Choose another with "vcpe accept RUN_DIR".')
    return run


def accept(run: Path) -> None:
    write_atomically(run.absolute().parent / _ACCEPTED, f"{run.name}\n")


def prune(history: Path, keep_days: int, accepted: Path | None) -> None:
    """Only runs that have a note, so nothing that a person put here; and never the accepted one."""
    oldest = datetime.now(UTC) - timedelta(days=keep_days)
    old = [name for name, note in read_notes(history).items() if note.started < oldest and history / name != accepted]
    for name in old:
        try:
            if (history / name).exists():
                shutil.rmtree(history / name)
            (history / _NOTES / f"{name}.json").unlink()
        except OSError as error:
            raise LabError(f"{history / name}: cannot be removed: {error}. Remove it by hand.") from None


def require_room(history: Path, least_mb: int) -> None:
    """Also for twice the largest of the last week's runs."""
    recent = [history / name for name in list(read_notes(history))[-8:]]
    sizes = [sum(file.stat().st_size for file in run.rglob("*") if file.is_file()) for run in recent]
    needed_mb, free_mb = max(least_mb, 2 * max(sizes, default=0) // _MB), shutil.disk_usage(history).free // _MB
    if free_mb < needed_mb:
        raise LabError(
            f"{history}: {free_mb:,} MB are free, and a night needs {needed_mb:,}. Free some, or lower --keep-days."
        )
