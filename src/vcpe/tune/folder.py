"""A search's folder: what it is of, a run folder for each candidate that was tried, and the answer so far."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ValidationError

from vcpe.errors import InputError
from vcpe.model import Model, fingerprint
from vcpe.redaction import without_credentials
from vcpe.spec.campaign import Campaign
from vcpe.spec.host_vars import HostVars
from vcpe.store import recorder
from vcpe.store.admission import require_same_campaign, require_same_nodes
from vcpe.store.files import is_partial, require_writable, write_atomically
from vcpe.store.folder import load_run
from vcpe.store.inputs import open_campaign
from vcpe.tune.entries import Candidate, Standing
from vcpe.tune.lineup import Lineup
from vcpe.tune.outcome import TuneResult, conclude
from vcpe.tune.standing import standing_of

RECORD, RESULT = "search.json", "tune.json"
SEARCHES = Path("reports/searches")


class SearchRecord(Model):
    started: datetime
    inventory: str
    campaign: Campaign


def read_record(folder: Path) -> SearchRecord:
    try:
        return SearchRecord.model_validate_json((folder / RECORD).read_bytes())
    except FileNotFoundError:
        raise InputError(f"{folder}: holds no search, as it has no {RECORD}. Give its folder, or a new one.") from None
    except ValidationError:
        raise InputError(f"{folder / RECORD}: damaged, or not written by vcpe. Restore it from a copy.") from None


def open_tunable(name_or_path: str) -> Campaign:
    """A search's folder stands for its campaign."""
    path = Path(name_or_path).expanduser()
    return read_record(path).campaign if (path / RECORD).is_file() else open_campaign(name_or_path)


def admit(folder: Path, campaign: Campaign, resume: bool, nodes: Sequence[HostVars] = ()) -> bool:
    """Whether the search has begun. It writes nothing."""
    require_writable(folder)
    if not folder.is_dir() or all(map(is_partial, folder.iterdir())):
        return False
    if not resume:
        raise InputError(f"{folder}: not empty, and a search is never overwritten. Choose a new folder, or resume.")
    require_same_campaign(folder, read_record(folder).campaign, campaign)
    if nodes and (first := min(folder.glob("runs/*/trials/*.json"), default=None)):
        require_same_nodes(load_run(first.parents[1]), nodes)
    return True


def begin(folder: Path, campaign: Campaign, inventory: str, resume: bool) -> None:
    if not admit(folder, campaign, resume):
        started, shown = datetime.now(UTC).replace(microsecond=0), without_credentials(inventory)
        record = SearchRecord(started=started, inventory=shown, campaign=campaign)
        write_atomically(folder / RECORD, record.model_dump_json(indent=1) + "\n")


@dataclass
class Tuner:
    """A search as its folder has it."""

    folder: Path
    record: SearchRecord
    lineup: Lineup
    candidates: list[Candidate]

    @classmethod
    def open(cls, folder: Path) -> "Tuner":
        """tune.json only saves judging again what has not changed, so one that is lost or damaged costs nothing."""
        record, known = read_record(folder), {}
        with contextlib.suppress(OSError, ValidationError):
            known = {
                (it.name, it.level): it
                for it in TuneResult.model_validate_json((folder / RESULT).read_bytes()).candidates
            }
        tuner = cls(folder, record, lineup := Lineup(record.campaign), [])
        begun = {path.parent.name for path in folder.glob("runs/*/run.json")}
        for number, fresh in enumerate(lineup.candidates(), 1):
            it = known.get((fresh.name, fresh.level), fresh)
            runs = {"search": f"{number:03d}", "confirmation": f"{number:03d}-confirmation"}
            found = {kind: tuner._standing(name, getattr(it, kind), name in begun) for kind, name in runs.items()}
            tuner.candidates.append(fresh.model_copy(update=found | {"refusal": it.refusal}))
        return tuner

    def _standing(self, name: str, known: Standing, is_begun: bool) -> Standing:
        run = f"runs/{name}"
        if not is_begun:
            return Standing(run=run)
        paths = sorted((self.folder / run).glob("trials/*.json"))
        files = fingerprint([(it.name, it.stat().st_size, it.stat().st_mtime_ns) for it in paths])
        if (known.run, known.files) == (run, files):
            return known
        return standing_of(load_run(self.folder / run), self.lineup.rounds).model_copy(
            update={"run": run, "files": files}
        )

    def save(self) -> TuneResult:
        result = conclude(self.lineup, self.candidates)
        write_atomically(self.folder / RESULT, result.model_dump_json(indent=1) + "\n")
        return result

    def grow(self, run: Path, campaign: Campaign) -> None:
        """Begins a candidate's run, or gives it more rounds. Each gets the tester's floor, for its own report."""
        if (run / "run.json").exists():
            recorder.extend_run(run, campaign)
        else:
            recorder.begin_run(run, campaign, self.record.inventory)
        for floor in self.folder.glob("calibrations/*.json"):
            if not (copy := run / "calibrations" / floor.name).exists():
                write_atomically(copy, floor.read_text(encoding="utf-8"))
