"""A host's record of what we made there. An entry is written before its thing is made."""

from pathlib import PurePosixPath
from typing import Literal, get_args

from vcpe.lab.host import Host, words
from vcpe.model import Model

# Each part stands on those before it.
Part = Literal["wiring", "memory", "switch", "chain", "wan", "neighbour", "sampler", "trial"]
PARTS: tuple[Part, ...] = get_args(Part)


class Entry(Model):
    part: Part
    kind: Literal["namespace_mount", "namespace", "link", "hugepages", "daemon", "bridge", "change"]
    name: str
    namespace: str | None = None  # of a link
    before: int = 0  # hugepages in the pool before we added any
    added: int = 0
    undo: str = ""  # the command that takes a change back


# On the tester's host. The cloud itself lists them, by their tag.
IN_CLOUD = Entry(part="wiring", kind="change", name="things in a cloud")


def _path(host: Host) -> PurePosixPath:
    return host.state_dir / "ledger"


def _line(entry: Entry) -> str:
    return entry.model_dump_json(exclude_defaults=True)


def entries(host: Host) -> list[Entry]:
    return [Entry.model_validate_json(line) for line in host.read(_path(host)).splitlines()]


def rewrite(host: Host, kept: list[Entry]) -> None:
    host.write(_path(host), "".join(f"{_line(entry)}\n" for entry in kept))


def record(host: Host, entry: Entry) -> None:
    path, line = words(_path(host)), words(_line(entry))
    append = f"umask 022; mkdir -p {words(host.state_dir)}; printf '%s\\n' {line} >>{path}"
    host.output(f"grep -qsxF {line} {path} || {{ {append}; }}", "update the lab's state")


def undo_change(host: Host, entry: Entry) -> None:
    """What was changed may have gone since, and that must not keep the lab from being removed."""
    host.attempt(entry.undo)
