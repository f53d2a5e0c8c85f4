"""What a history needs of a night's summary. Years of whole summaries would not fit in memory."""

import contextlib
import os
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from vcpe.analysis.answers import State
from vcpe.analysis.figures import Figures
from vcpe.analysis.summary import Heading, summarise
from vcpe.model import Model
from vcpe.records.run import FORMAT, Environment
from vcpe.spec.plan import Place
from vcpe.store.folder import load_run


class Answer(Model):
    profile: str
    metric: str
    kind: str
    state: State


class Measured(Place):
    figures: Figures
    rounds_us: dict[str, list[float]] = {}


class Outline(Heading):
    """Each field is a summary's."""

    gates: list[Answer]


class Digest(Outline):
    environment: Environment
    cells: list[Measured]
    searches: list[Measured]
    stream_rounds: list[Measured] = []

    @property
    def measured(self) -> list[Measured]:
        """A cell of named streams has only its worst one's figures, so each is followed alone."""
        return [*(self.stream_rounds or self.cells), *self.searches]


Read = TypeVar("Read", bound=Outline)


def _trial_files(folder: Path) -> int:
    names = os.listdir(folder / "trials") if (folder / "trials").is_dir() else []  # noqa: PTH208 - a third of the time
    return sum(name.endswith(".json") and not name.startswith(".") for name in names)


def read_summary(folder: Path, model: type[Read]) -> Read:
    """The stored one, unless it is behind its trials or of another format: a year of trial files would take minutes."""
    with contextlib.suppress(OSError, ValidationError):
        stored = model.model_validate_json((folder / "summary.json").read_bytes())
        if stored.format == FORMAT and stored.trial_files == _trial_files(folder):
            return stored
    # Only vcpe.wan.reporting gets these two right for every run, so no model here may have them.
    return model.model_validate_json(summarise(load_run(folder)).model_dump_json(exclude={"caveats", "wan"}))
