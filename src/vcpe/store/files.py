"""Writing files that appear whole or not at all, and that belong to the user."""

import contextlib
import os
import re
import secrets
from collections.abc import Iterable
from pathlib import Path

from vcpe.errors import InputError, LabError


def _hand_over(path: Path) -> None:
    """Under `sudo vcpe` or `sudo ansible-playbook`, results still belong to whoever typed that."""
    if os.geteuid() == 0 and {"SUDO_UID", "SUDO_GID"} <= os.environ.keys():
        with contextlib.suppress(PermissionError):
            os.chown(path, int(os.environ["SUDO_UID"]), int(os.environ["SUDO_GID"]), follow_symlinks=False)


def require_writable(folder: Path) -> None:
    """The folder need not exist yet."""
    nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"{nearest}: not a folder, so nothing can be stored there. Choose another.")
    if not os.access(nearest, os.R_OK | os.W_OK | os.X_OK):
        raise InputError(f"{nearest}: you may not write here. Choose another folder.")


def make_folder(path: Path) -> None:
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(exist_ok=True)
        _hand_over(path)


def is_partial(path: Path) -> bool:
    """What a writer that was killed leaves."""
    return bool(re.fullmatch(r"\..+\.(json|csv|xml|md|html|yml)(\.[0-9a-f]{12})?\.partial", path.name))


def write_atomically(path: Path, text: str | Iterable[str]) -> None:
    """Through a new file, so never into one that exists or that a link leads to. A long text may come in pieces."""
    partial = path.with_name(f".{path.name}.{secrets.token_hex(6)}.partial")
    try:
        make_folder(path.parent)
        with partial.open("x", encoding="utf-8", newline="") as file:
            file.writelines([text] if isinstance(text, str) else text)
            file.flush()
            os.fsync(file.fileno())
        _hand_over(partial)
        partial.replace(path)
    except OSError as error:
        with contextlib.suppress(OSError):
            partial.unlink()
        raise LabError(f"{path}: cannot be written: {error.strerror}. Check space and permissions.") from None
