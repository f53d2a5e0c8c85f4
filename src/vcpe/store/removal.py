"""Removing a run, and nothing that a person keeps in its folder."""

import re
from pathlib import Path

from vcpe.store.files import is_partial
from vcpe.store.folder import DERIVED

_PARTS = ("trials", "audits", "calibrations")
_RECORD = re.compile(r"(\d+|floor)-\d+\.json")
# run.json goes last, so that a removal that was cut short can go on.
_FILES = (*DERIVED, "run.json")


def _remove(folder: Path, files: list[Path]) -> None:
    for file in [*filter(is_partial, folder.iterdir()), *files]:
        if file.is_file() and not file.is_symlink():
            file.unlink()
    if not any(folder.iterdir()):
        folder.rmdir()


def remove_run(folder: Path) -> None:
    if not folder.is_dir():
        return
    if not (folder / "run.json").is_file():
        _remove(folder, [])
        return
    for part in (folder / name for name in _PARTS):
        if part.is_dir() and not part.is_symlink():
            _remove(part, [file for file in part.iterdir() if _RECORD.fullmatch(file.name)])
    _remove(folder, [folder / name for name in _FILES])
