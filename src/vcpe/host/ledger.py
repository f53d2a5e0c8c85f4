"""A host's record of what we made there. An entry is written before its thing is made."""

from pathlib import PurePosixPath
from typing import Literal, get_args

from vcpe.errors import LabError
from vcpe.host.shell import Host, words, write_script
from vcpe.model import Model

# Each part stands on those before it.
Part = Literal["wiring", "memory", "switch", "chain", "wan", "neighbour", "sampler", "meter", "tracer", "trial"]
PARTS: tuple[Part, ...] = get_args(Part)


class Entry(Model):
    part: Part
    kind: Literal["namespace_mount", "namespace", "link", "hugepages", "daemon", "bridge", "change"]
    name: str
    namespace: str | None = None  # of a link
    before: int = 0  # hugepages in the pool before we added any
    added: int = 0
    undo: str = ""  # the command that takes a change back
    exists: str = "true"  # a command that fails once the thing that was changed has gone


# On the tester's host. The cloud itself lists them, by their tag.
IN_CLOUD = Entry(part="wiring", kind="change", name="things in a cloud")


def _path(host: Host) -> PurePosixPath:
    return host.state_dir / "ledger"


def _line(entry: Entry) -> str:
    return entry.model_dump_json(exclude_defaults=True)


def entries(host: Host, also: str = "") -> list[Entry]:
    """`also` is shell text that prints nothing, and shares the round trip."""
    path = words(_path(host))
    lines = host.output(f"{also}\n[ ! -e {path} ] || cat {path}", "read the lab's state").splitlines()
    return [Entry.model_validate_json(line) for line in lines]


def rewrite_script(host: Host, kept: list[Entry]) -> str:
    return write_script(_path(host), "".join(f"{_line(entry)}\n" for entry in kept))


def rewrite(host: Host, kept: list[Entry]) -> None:
    host.output(rewrite_script(host, kept), "update the lab's state")


def record_script(host: Host, entry: Entry) -> str:
    """Shell text to put before that which makes the thing. If it fails, the script ends."""
    path, line = words(_path(host)), words(_line(entry))
    append = f"umask 022; mkdir -p {words(host.state_dir)}; printf '%s\\n' {line} >>{path}"
    return f"grep -qsxF {line} {path} || ({append})"


def record(host: Host, entry: Entry) -> None:
    host.output(record_script(host, entry), "update the lab's state")


def undo_change(host: Host, entry: Entry) -> None:
    """What was changed may have gone since, and only then may undoing it fail."""
    try:
        host.output(entry.undo, f"undo {entry.name}")
    except LabError:
        if host.succeeds(entry.exists):
            raise
