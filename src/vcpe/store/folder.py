"""Reading a run folder."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from vcpe.errors import InputError
from vcpe.measure.calibration import Calibration
from vcpe.measure.validity import ATTEMPTS_MAX
from vcpe.store.records import FORMAT, RunRecord, TrialRecord

Record = TypeVar("Record", TrialRecord, Calibration)


@dataclass(frozen=True)
class Run:
    """A stored run: what was planned, every attempt at every trial, and the files that cannot be read."""

    path: Path
    record: RunRecord
    trials: tuple[TrialRecord, ...]
    damaged: tuple[str, ...]
    calibrations: tuple[Calibration, ...] = ()

    @property
    def name(self) -> str:
        return self.path.resolve().name

    def finished_ids(self) -> set[str]:
        """A soak that was cut short has not used up an attempt."""
        attempts = Counter(trial.id for trial in self.trials if not (trial.fault and trial.intervals))
        return {trial.id for trial in self.trials if trial.valid or attempts[trial.id] >= ATTEMPTS_MAX}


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
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path}: damaged, or not written by vcpe. Restore it from a copy.") from None


def load_run(path: str | Path) -> Run:
    """Open a run folder. A damaged trial file is named in `damaged`, and the rest still load."""
    folder = Path(path)
    record = read_run_record(folder)
    damaged: list[str] = []

    def read_all(model: type[Record], part: str) -> Iterator[Record]:
        for file in sorted(folder.glob(f"{part}/[!.]*.json")):
            try:
                found = model.model_validate_json(file.read_bytes())
            except (OSError, ValidationError):
                found = None
            # A copy under another name would count its frames twice.
            if found is None or (isinstance(found, TrialRecord) and found.file_name != file.name):
                damaged.append(f"{part}/{file.name}")
            else:
                yield found

    trials, calibrations = tuple(read_all(TrialRecord, "trials")), tuple(read_all(Calibration, "calibrations"))
    return Run(folder, record, trials, tuple(damaged), calibrations)
