"""Reading a few files of a stranger's folder or tar archive in place. Nothing is unpacked, and no link is followed."""

import io
import lzma
import re
import tarfile
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO

from vcpe.errors import InputError

ARCHIVE_BYTES_MAX, UNPACKED_BYTES_MAX, ENTRIES_MAX = 2 << 30, 16 << 30, 2_000_000
READ_BYTES_MAX = 256 << 20
_HEADER_BYTES_MAX = 1 << 20
_DEPTH_MAX = 2
_UNPACK = "Unpack it yourself if you trust it, and give the folder."

Files = dict[str, str]  # by their paths below a host's root


class _Entry(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        """tarfile's hook for a subclass. It reads a long name or an extended header whole, whatever its size."""
        if self.size < 0 or (not self.isreg() and self.size > _HEADER_BYTES_MAX):
            raise tarfile.ReadError("a header has an impossible size")
        return super()._proc_member(archive)  # type: ignore[misc, no-any-return]


def _in_archive(path: Path, wanted: re.Pattern[str]) -> Iterator[tuple[str, int, IO[bytes] | None]]:
    if path.stat().st_size > ARCHIVE_BYTES_MAX:
        raise InputError(f"{path}: larger than {ARCHIVE_BYTES_MAX >> 30} GiB. {_UNPACK}")
    unpacked = 0
    with tarfile.open(path, tarinfo=_Entry) as archive:
        for count, entry in enumerate(iter(archive.next, None), 1):
            archive.members.clear()  # type: ignore[attr-defined]
            if (unpacked := unpacked + max(entry.size, 0)) > UNPACKED_BYTES_MAX or count > ENTRIES_MAX:
                limits = f"{UNPACKED_BYTES_MAX >> 30} GiB or {ENTRIES_MAX:,} files"
                raise InputError(f"{path}: holds more than {limits}. {_UNPACK}")
            if entry.isreg() and wanted.fullmatch(name := re.sub(r"^(\.?/)+", "", entry.name)):
                yield name, entry.size, archive.extractfile(entry)


def _in_folder(folder: Path, patterns: Collection[str]) -> Iterator[tuple[str, int, IO[bytes] | None]]:
    root = folder.resolve()
    for path in (it for depth in range(_DEPTH_MAX + 1) for glob in patterns for it in root.glob("*/" * depth + glob)):
        if path.is_file() and path.resolve() == path:
            with path.open("rb") as file:
                yield str(path.relative_to(root)), path.stat().st_size, file


def read_roots(path: Path, patterns: Collection[str]) -> dict[str, Files]:
    """The files that match, by the folder that they stand in. A star in a pattern stays within one name."""
    globs = "|".join(re.escape(pattern).replace(r"\*", "[^/]*") for pattern in patterns)
    wanted = re.compile(rf"(?P<root>(?:[^/]+/){{0,{_DEPTH_MAX}}}?)(?P<name>{globs})")
    roots: dict[str, Files] = {}
    read = 0
    try:
        for name, size, file in _in_folder(path, patterns) if path.is_dir() else _in_archive(path, wanted):
            if (read := read + size + len(name)) > READ_BYTES_MAX:
                cause = f"the files that an audit reads hold more than {READ_BYTES_MAX >> 20} MiB, which no host's do"
                raise InputError(f"{path}: {cause}. Ask for a new snapshot.")
            if file and (match := wanted.fullmatch(name)):
                roots.setdefault(match["root"], {})[match["name"]] = io.TextIOWrapper(
                    file, "utf-8-sig", "replace"
                ).read(size)
    except PermissionError as error:
        raise InputError(f"{error.filename}: you may not read it. Give the archive, or a copy of your own.") from None
    except (tarfile.TarError, EOFError, OSError, lzma.LZMAError, zlib.error, RecursionError, ValueError) as error:
        cause = str(error).partition(":\n")[0]
        raise InputError(f"{path}: not a whole tar archive ({cause}). Copy it again, or give its folder.") from None
    return roots
