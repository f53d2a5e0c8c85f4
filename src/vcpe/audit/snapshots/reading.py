"""Auditing every host in a snapshot, whichever kind it is."""

import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from vcpe.audit.intent import Intent
from vcpe.audit.judge import judge
from vcpe.audit.observe import Observation
from vcpe.audit.snapshots import archive, foreign, kernel, own
from vcpe.errors import InputError
from vcpe.records.audit import Audit
from vcpe.spec.profiles import shipped_profile

_KINDS = 'Give a sosreport, the sysinfo.tgz of a must-gather, or what "vcpe snapshot" saved.'


def _ours(text: str | bytes, place: str) -> tuple[str, Observation]:
    try:
        snapshot = own.Snapshot.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc'])) or 'the file'}: {first['msg']}"
        raise InputError(f"{place}: {cause}. Take it again, or upgrade if a later vcpe took it.") from None
    return snapshot.host, snapshot.observation()


def _hosts(path: Path) -> Iterator[tuple[str, Observation]]:
    if path.is_file() and path.suffix == ".json":
        if path.stat().st_size > archive.READ_BYTES_MAX:
            raise InputError(f"{path}: larger than {archive.READ_BYTES_MAX >> 20} MiB. {_KINDS}")
        yield _ours(path.read_bytes(), str(path))
        return
    for root, files in sorted(archive.read_roots(path, (f"*{own.SUFFIX}", *foreign.PATTERNS)).items()):
        # macOS adds a file of that name for each.
        for name in sorted(it for it in files if it.endswith(own.SUFFIX) and not it.startswith("._")):
            yield _ours(files[name], f"{path}: {root}{name}")
        if kernel.CMDLINE in files:
            names = [word for name in foreign.HOSTNAMES for word in files.get(name, "").split()[:1]]
            names += [Path(root).name, re.sub(r"(\.tar)?(\.t?[gxb]z2?)?$", "", path.resolve().name)]
            yield next(filter(None, names), "node"), foreign.observe_files(files, f"{path} {root}".strip())


def audit_snapshot(path: Path) -> list[Audit]:
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"{path}: no such file or folder. {_KINDS} An inventory goes after -i.")
    try:
        audits = [judge(Intent(host=name, profile=shipped_profile("as-found")), seen) for name, seen in _hosts(path)]
    except (ValueError, IndexError) as error:
        raise InputError(f"{path}: one of its files is damaged ({error}). Ask for a new snapshot.") from None
    if not audits:
        raise InputError(f"{path}: has neither {kernel.CMDLINE} nor a file HOST{own.SUFFIX}. {_KINDS}")
    return audits
