"""The nightly history: a folder of runs, a note on each night, and the name of the accepted run."""

import contextlib
import os
import re
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from pydantic import AwareDatetime, ValidationError

from vcpe.errors import InputError, LabError
from vcpe.model import Model
from vcpe.redaction import own_words
from vcpe.resources import resource
from vcpe.store.files import is_partial, make_folder, write_atomically
from vcpe.store.removal import remove_run
from vcpe.text import listed

_NOTES, _ACCEPTED, _LATEST = "nights", "accepted", "latest"
_MB = 1024 * 1024
_HEAD_BYTES = 1024
# What each file that we replace begins with. An empty one has nothing to lose.
_BEGINNINGS = {
    _ACCEPTED: rb"[^\n]{0,255}\s*\Z",
    "trend.json": rb'\Z|\{\s*"format":\s*\d+,\s*"nights":',
    "trend.html": rb"\Z|<!DOCTYPE html>.*<title>vcpe: trend</title>",
}
_TREND = ("trend.json", "trend.html")


class Note(Model):
    """Written before the night's run, so that one which never got a folder still shows."""

    started: AwareDatetime
    failure: str | None = "it has not ended, or was killed"
    label: str | None = None

    def redacted(self) -> "Note":
        return self.model_copy(update={"failure": self.failure and own_words(self.failure)})


def default_history() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state").expanduser() / "vcpe/history"


def _is_our_file(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(re.match(_BEGINNINGS[path.name], file.read(_HEAD_BYTES), re.DOTALL))


def _is_ours(path: Path) -> bool:
    if path.name in _BEGINNINGS:
        return _is_our_file(path)
    notes = read_notes(path.parent)
    if path.name == _NOTES:
        return bool(notes) or (path.is_dir() and not path.is_symlink() and all(map(is_partial, path.iterdir())))
    # The newest night may have been deleted, note and all.
    return path.is_symlink() and (str(path.readlink()) in notes or _is_stale_link(path))


def _is_stale_link(link: Path) -> bool:
    return not link.exists() and bool(re.fullmatch(r"\d{8}T\d{6}Z-[a-z0-9-]+", str(link.readlink())))


def _require_ours(folder: Path, *names: str) -> None:
    if taken := [name for name in names if os.path.lexists(folder / name) and not _is_ours(folder / name)]:
        raise InputError(
            f"{folder}: has {listed(taken)}, which vcpe did not write and will not replace. "
            "Move that away, or choose another folder."
        )


def require_own_trend(folder: Path) -> None:
    _require_ours(folder, *_TREND)


def prepare(history: Path) -> Path | None:
    """Returns the accepted run. Every refusal comes before the first change."""
    checkout = resource("roles").parent
    if (checkout / "pyproject.toml").exists() and history.resolve().is_relative_to(checkout):
        raise InputError(f"{history}: is inside the checkout, which CI wipes. Give --history a folder outside it.")
    try:
        _require_ours(history, _NOTES, _ACCEPTED, _LATEST, *_TREND)
        accepted = _accepted_run(history)
        make_folder(history / _NOTES)
    except OSError as error:
        raise InputError(f"{history}: cannot hold the history: {error.strerror}. Choose another folder.") from None
    return accepted


def write_note(run: Path, note: Note) -> None:
    write_atomically(run.parent / _NOTES / f"{run.name}.json", note.redacted().model_dump_json(indent=1) + "\n")


def begin_night(run: Path, note: Note) -> None:
    """The link gives a CI job one path for the newest night's files, and never an older night's."""
    write_note(run, note)
    link = run.parent / _LATEST
    if link.is_symlink():
        link.unlink()
    with contextlib.suppress(OSError):
        link.symlink_to(run.name)


def read_notes(history: Path) -> dict[str, Note]:
    """A folder that has any is a history."""
    notes = {}
    for path in sorted(history.glob(f"{_NOTES}/[!.]*.json")):
        with contextlib.suppress(OSError, ValidationError):
            # Ours always say whether they failed. Another file that has a "started" is no note.
            if "failure" in (note := Note.model_validate_json(path.read_bytes())).model_fields_set:
                notes[path.stem] = note.redacted()
    return notes


def _named_as_accepted(history: Path) -> Path | None:
    path = history / _ACCEPTED
    return history / path.read_text("utf-8-sig", "replace").strip() if path.is_file() else None


def accepted_name(history: Path) -> str | None:
    """By its lasting name."""
    with contextlib.suppress(OSError, ValueError, InputError):
        if (run := _named_as_accepted(history)) and (run / "run.json").is_file():
            return find_night(run).name
    return None


def _accepted_run(history: Path) -> Path | None:
    path = history / _ACCEPTED
    if (run := _named_as_accepted(history)) is None:
        return None
    if (run / "run.json").is_file():
        return run
    if not read_notes(history):
        raise InputError(f"{path}: names no run here, so it is not vcpe's. Move it away, or choose another folder.")
    raise InputError(f'{path}: names {run.name}, which is no run here. Choose another with "vcpe accept RUN_DIR".')


def _names(run: Path) -> Iterator[Path]:
    """Each place in which a folder that exists appears: as given, and then behind each link."""
    while True:
        run = run.resolve() if run.name in ("", "..") else run.parent.resolve() / run.name
        yield run
        if not run.is_symlink():
            return
        run = run.parent / run.readlink()


def find_night(run: Path) -> Path:
    """A run by its lasting name in the first history that the path leads through."""
    for place in _names(run):
        notes = read_notes(place.parent)
        is_alias = place.is_symlink() and (place.parent / place.readlink()).parent.resolve() == place.parent
        if place.name in notes or (notes and place.name != _LATEST and not is_alias):
            return place
    raise InputError(
        f'{run}: is in no history of "vcpe nightly". Give a night by its path in the history, '
        'or hold one run against this one with "vcpe run --accepted".'
    )


def accept(night: Path) -> None:
    _require_ours(night.parent, _ACCEPTED)
    write_atomically(night.parent / _ACCEPTED, f"{night.name}\n")


def prune(history: Path, keep_days: int, accepted: Path | None) -> None:
    """Only runs that have a note, and never the accepted one. Of one that a person moved away, only the link."""
    oldest = datetime.now(UTC) - timedelta(days=keep_days)
    for run in [history / name for name, note in read_notes(history).items() if note.started < oldest]:
        if accepted and run.resolve() == accepted.resolve():
            continue
        try:
            (Path.unlink if run.is_symlink() else remove_run)(run)
            (history / _NOTES / f"{run.name}.json").unlink()
        except OSError as error:
            raise LabError(f"{run}: cannot be removed: {error}. Remove it by hand.") from None


def require_room(history: Path, least_mb: int) -> None:
    """Also for twice the largest of the last week's runs."""
    recent = [history / name for name in list(read_notes(history))[-8:]]
    sizes = [sum(file.stat().st_size for file in run.rglob("*") if file.is_file()) for run in recent]
    needed_mb, free_mb = max(least_mb, 2 * max(sizes, default=0) // _MB), shutil.disk_usage(history).free // _MB
    if free_mb < needed_mb:
        raise LabError(
            f"{history}: {free_mb:,} MB are free, and a night needs {needed_mb:,}. Free some, or lower --keep-days."
        )
