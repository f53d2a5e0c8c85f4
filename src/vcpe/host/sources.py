"""Building from source on a host, in a folder named for the sources' content."""

import base64
import hashlib
import io
import tarfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from vcpe.host.shell import CACHE_DIR, Host, words
from vcpe.resources import resource


def _files(folder: Path) -> list[Path]:
    return sorted(
        path for path in folder.iterdir() if path.is_file() and path.suffix in ("", ".c", ".h", ".build", ".txt")
    )


def build_folder(cache: PurePosixPath, folder: Path, built_against: str) -> PurePosixPath:
    """New sources or a new library give a new folder, so a stale program is never run."""
    digest = hashlib.sha256(built_against.encode())
    for path in _files(folder):
        digest.update(path.name.encode() + hashlib.sha256(path.read_bytes()).digest())
    return cache / folder.name / digest.hexdigest()[:16]


def upload(host: Host, folder: Path, destination: PurePosixPath) -> None:
    """Replaces the older builds of the same program."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz", dereference=True) as tar:
        for path in _files(folder):
            tar.add(path, arcname=path.name)
    host.output(
        f"umask 022\nrm -rf {words(destination.parent)}\nmkdir -p {words(destination)}\n"
        f"base64 -d | tar -xz --touch --no-same-owner --no-same-permissions -C {words(destination)}",
        f"copy the sources of {folder.name}",
        stdin=base64.b64encode(archive.getvalue()).decode(),
    )


def ensure_program(
    host: Host, source: str, program: str, libraries: list[str], options: Sequence[str] = (), build: bool = True
) -> tuple[str, bool]:
    """The program's path, and whether it was lacking. `libraries` are pkg-config's names, and `options` meson's."""
    versions = [words("pkg-config", "--modversion", library) for library in libraries]
    folder = build_folder(CACHE_DIR, resource(source), host.attempt("\n".join(["uname -m", *versions])).stdout)
    lacking = not host.succeeds(words("test", "-x", folder / program))
    if lacking and build:
        upload(host, resource(source), folder)
        # It moves into place last, so a build that was cut short is redone.
        steps = [words("cd", folder), "umask 022", words("meson", "setup", "build", *options), "meson compile -C build"]
        script = "\n".join([*steps, words("mv", f"build/{program}", program)])
        host.output(f"exec 2>&1\n{script}", f"build {program}", 1800)
    return str(folder / program), lacking
