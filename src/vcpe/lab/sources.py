"""Putting C sources on a host, in a folder named for their content."""

import base64
import hashlib
import io
import tarfile
from pathlib import Path, PurePosixPath

from vcpe.lab.host import Host, words


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix in (".c", ".h") or path.name == "meson.build")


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
        f"echo {base64.b64encode(archive.getvalue()).decode()} | base64 -d"
        f" | tar -xz --touch --no-same-owner --no-same-permissions -C {words(destination)}",
        f"copy the sources of {folder.name}",
    )
