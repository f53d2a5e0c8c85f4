"""Keeping a lab's parts as planned: one that differs, or that broke, is removed and built anew."""

from collections.abc import Callable
from pathlib import PurePosixPath

from vcpe.errors import LabError
from vcpe.host import daemons, hugepages, ledger, namespaces, ovs
from vcpe.host.ledger import PARTS, Entry, Part
from vcpe.host.shell import Host, words
from vcpe.model import fingerprint

FIX = 'Fix that, then run "vcpe down".'
_REMOVERS = {
    "namespace_mount": namespaces.remove_mount,
    "namespace": namespaces.remove,
    "link": namespaces.remove_link,
    "hugepages": hugepages.give_back,
    "daemon": daemons.remove,
    "bridge": ovs.remove_bridge,
    "change": ledger.undo_change,
}


def _stamp_path(host: Host, part: Part) -> PurePosixPath:
    return host.state_dir / part / "built"


def _is_current(host: Host, part: Part, plan: object) -> bool:
    if host.read(_stamp_path(host, part)) != fingerprint(plan):
        return False
    checks = [
        daemons.alive_test(host, entry.name) if entry.kind == "daemon" else namespaces.exists_test(entry)
        for entry in ledger.entries(host)
        if entry.part == part and entry.kind in ("daemon", "namespace", "link")
    ]
    return host.succeeds(" && ".join(["true", *checks]))


def begin(host: Host, part: Part) -> None:
    _clear(host, part, then=words("mkdir", "-p", host.state_dir / part))


def ensure(host: Host, part: Part, plan: object, build: Callable[[], object], dry_run: bool = False) -> bool:
    """Returns whether it had to be built."""
    if (due := not _is_current(host, part, plan)) and not dry_run:
        begin(host, part)
        build()
        host.write(_stamp_path(host, part), fingerprint(plan))
    return due


def clear(host: Host, first: Part = PARTS[0]) -> bool:
    """Remove a part and those that stand on it, newest first. What resists stays in the ledger."""
    return _clear(host, first, then="")


def _clear(host: Host, first: Part, then: str) -> bool:
    parts = PARTS[PARTS.index(first) :]
    known = ledger.entries(host, also=words("rm", "-f", *(_stamp_path(host, part) for part in parts)))
    # Hugepages go back last, because containers, which are wiring, use them.
    doomed = sorted(
        (entry for entry in known if entry.part in parts),
        key=lambda entry: (entry.kind != "hugepages", PARTS.index(entry.part)),
    )
    stuck: dict[Entry, LabError] = {}
    for entry in reversed(doomed):
        try:
            _REMOVERS[entry.kind](host, entry)
        except LabError as error:
            stuck[entry] = error
        if entry.kind == "hugepages" and (entry not in stuck or isinstance(stuck[entry], hugepages.InUseError)):
            # The one removal that must not be repeated: the pool is shared.
            known.remove(entry)
            ledger.rewrite(host, known)
    rewrite = ledger.rewrite_script(host, [entry for entry in known if entry.part not in parts or entry in stuck])
    tidy = [] if stuck else [words("rm", "-rf", *(host.state_dir / part for part in parts)), then]
    host.output("\n".join([rewrite if doomed else "", *tidy]), "update the lab's state")
    if stuck:
        raise LabError("\n".join([*map(str, stuck.values()), FIX]))
    return bool(doomed)
