"""Reading a run folder."""

import itertools
import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from vcpe.errors import InputError
from vcpe.records.measurement import Calibration
from vcpe.records.run import FORMAT, RunRecord, TrialRecord
from vcpe.spec.plan import Key, Slot, slots
from vcpe.spec.read_gates import load_gates

DERIVED = ("summary.json", "results.csv", "junit.xml", "report.md", "report.html", "trace.json")
_IDS_MAX = 99_999

Record = TypeVar("Record", TrialRecord, Calibration)


@dataclass(frozen=True)
class Run:
    """A stored run: what was planned, every attempt at every trial, and the files that cannot be read."""

    path: Path
    record: RunRecord
    trials: tuple[TrialRecord, ...]
    calibrations: tuple[Calibration, ...] = ()
    faults: dict[str, str] = field(default_factory=dict)  # what is wrong with each damaged file
    gates_file: str | None = None  # by name, where its gates stand in for the campaign's

    @property
    def damaged(self) -> tuple[str, ...]:
        return tuple(self.faults)

    def judged_by(self, path: Path) -> "Run":
        campaign = self.record.campaign.model_copy(update={"gates": load_gates(path, self.record.campaign)})
        return replace(self, record=self.record.model_copy(update={"campaign": campaign}), gates_file=path.name)

    @property
    def name(self) -> str:
        return self.path.resolve().name

    def finished_ids(self) -> set[str]:
        return {trial.id for trial in self.trials if trial.valid}

    def further_rounds(self) -> dict[Key, int]:
        """The cells that have gone beyond the campaign's repetitions, each with the look that it is heading for."""
        campaign = self.record.campaign
        later = sorted((it.round, it.key) for it in self.trials if it.round > campaign.repetitions)
        return {key: campaign.look_at(round_number) for round_number, key in later}

    def damaged_cells(self) -> set[Key]:
        """A damaged file may hold a failure. It is forgiven once its trial has been run again."""
        newest = {trial.id: trial.attempt for trial in self.trials if trial.valid}
        names = [Path(name).stem.rpartition("-") for name in self.damaged if name.startswith("trials/")]
        ids = {name for name, _, attempt in names if attempt.isdecimal() and int(attempt) > newest.get(name, 0)}
        return {
            slot.key for slot in itertools.islice(slots(self.record.campaign), _IDS_MAX * bool(ids)) if slot.id in ids
        }


def _cause(error: ValidationError) -> str:
    """Without the value, which may be anything."""
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        return "it is not whole JSON"
    text = first["msg"].removeprefix("Value error, ")
    return ": ".join(filter(None, [".".join(map(str, first["loc"])), text[0].lower() + text[1:]]))


def read_run_record(folder: Path) -> RunRecord:
    path = folder / "run.json"
    try:
        raw = json.loads(path.read_bytes())
        if raw["format"] > FORMAT:
            raise InputError(f"{path}: format {raw['format']} is newer than this vcpe's ({FORMAT}). Upgrade vcpe.")
        return RunRecord.model_validate(raw)
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{folder}: not a run folder, as it has no run.json. Give the folder of one run.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except ValidationError as error:
        raise InputError(f"{path}: damaged, or not written by vcpe: {_cause(error)}. Restore it from a copy.") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path}: damaged, or not written by vcpe. Restore it from a copy.") from None


def _contradiction(trial: TrialRecord, name: str, slot: Slot | None, has_valid: bool) -> str | None:
    # A copy under another name would count its frames twice.
    if trial.file_name != name:
        return f"it holds attempt {trial.name}"
    if slot is None:
        return "the plan has no such trial"
    if (trial.key, trial.round) != (slot.key, slot.round):
        found, wanted = (f"{'/'.join(it.key)} in round {it.round}" for it in (trial, slot))
        return f"it is of {found}, and the plan has {wanted}"
    return "its trial has a valid attempt already" if trial.valid and has_valid else None


def load_run(path: str | Path) -> Run:
    """Open a run folder. A file that is damaged, or contradicts the plan, is named in `damaged`. The rest load."""
    folder = Path(path)
    record = read_run_record(folder)
    faults: dict[str, str] = {}

    def read_all(model: type[Record], part: str) -> Iterator[tuple[str, Record]]:
        # Attempt 10 comes after attempt 9.
        for file in sorted(folder.glob(f"{part}/[!.]*.json"), key=lambda it: (it.stem[:6], len(it.name), it.name)):
            try:
                yield file.name, model.model_validate_json(file.read_bytes())
            except OSError as error:
                faults[f"{part}/{file.name}"] = str(error.strerror)
            except ValidationError as error:
                faults[f"{part}/{file.name}"] = _cause(error)

    planned = {slot.id: slot for slot in itertools.islice(slots(record.campaign), _IDS_MAX)}
    trials, valid = [], set()
    for name, trial in read_all(TrialRecord, "trials"):
        if fault := _contradiction(trial, name, planned.get(trial.id), trial.id in valid):
            faults[f"trials/{name}"] = fault
        else:
            trials.append(trial)
            valid |= {trial.id} if trial.valid else set()
    calibrations = tuple(found for _, found in read_all(Calibration, "calibrations"))
    return Run(folder, record, tuple(trials), calibrations, faults)
