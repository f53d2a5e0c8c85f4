"""A host's record of what we made there. An entry is written before its thing is made."""

from pathlib import PurePosixPath
from typing import Literal, get_args

from vcpe.lab.host import Host
from vcpe.model import Model

# Each part stands on those before it.
Part = Literal["wiring", "memory", "switch", "chain", "trial"]
PARTS: tuple[Part, ...] = get_args(Part)


class Entry(Model):
    part: Part
    kind: Literal["namespace_mount", "namespace", "link", "hugepages", "daemon", "bridge", "change"]
    name: str
    namespace: str | None = None  # of a link
    before: int = 0  # hugepages in the pool before we added any
    added: int = 0
    undo: str = ""  # the command that takes a change back


def _path(host: Host) -> PurePosixPath:
    return host.state_dir / "ledger"


def entries(host: Host) -> list[Entry]:
    return [Entry.model_validate_json(line) for line in host.read(_path(host)).splitlines()]


def rewrite(host: Host, kept: list[Entry]) -> None:
    host.write(_path(host), "".join(f"{entry.model_dump_json(exclude_defaults=True)}\n" for entry in kept))


def record(host: Host, entry: Entry) -> None:
    known = entries(host)
    if entry not in known:
        rewrite(host, [*known, entry])


def undo_change(host: Host, entry: Entry) -> None:
    """What was changed may have gone since, and that must not keep the lab from being removed."""
    host.attempt(entry.undo)
