"""The time and memory that `vcpe report` and `vcpe trend` take, on inputs that are grown from the sample run."""

import functools
import itertools
import random
import shutil
import time
from datetime import timedelta
from pathlib import Path

from perf.rig import VCPE, Rig, output, peak_mb
from vcpe.analysis.summary import attempts_by_cell, summarise
from vcpe.spec.plan import slots
from vcpe.store.folder import load_run

SAMPLE = Path(__file__).parents[2] / "reports/sample"


def _seconds(*arguments: object) -> float:
    """The whole command, with Python's start."""
    began = time.monotonic()
    output(VCPE, *arguments)
    return time.monotonic() - began


@functools.cache
def _grown_run(parent: Path, count: int) -> Path:
    """More rounds of the same cells. Without gates, whose failure would be the command's."""
    sample, folder = load_run(SAMPLE), parent / f"run-{count}"
    shutil.copytree(SAMPLE / "calibrations", folder / "calibrations")
    (folder / "trials").mkdir()
    campaign, cells = sample.record.campaign, attempts_by_cell(sample)
    valid = {key: [trial for trial in attempts if trial.valid] for key, attempts in cells.items()}
    rounds = {"repetitions": -(-count // campaign.trials_per_round), "max_repetitions": None}
    longer = campaign.model_copy(update=rounds | {"gates": ()})
    for slot in itertools.islice(slots(longer), count):
        laps, within = divmod(slot.round - 1, len(valid[slot.key]))
        trial = valid[slot.key][within]
        place = {"id": slot.id, "round": slot.round, "started_unix_ns": trial.started_unix_ns + laps * 10**12}
        moved = trial.model_copy(update=place)
        (folder / "trials" / moved.file_name).write_text(moved.model_dump_json(indent=1))
    (folder / "run.json").write_text(sample.record.model_copy(update={"campaign": longer}).model_dump_json())
    return folder


@functools.cache
def _history(parent: Path, nights: int) -> Path:
    """With 5 % noise and a step every 100 nights. Trial files are empty, since a trend only counts them."""
    sample, folder, noise = load_run(SAMPLE), parent / f"history-{nights}", random.Random(1)
    summary = summarise(sample)
    for night in range(nights):
        run, level = folder / f"night-{night:05d}", 1.2 ** (night // 100 % 2)
        (run / "trials").mkdir(parents=True)
        shutil.copy(SAMPLE / "run.json", run)
        for number in range(summary.trial_files):
            (run / f"trials/{number}.json").touch()
        cells = []
        for cell in summary.cells:
            factor = level * noise.gauss(1, 0.05)
            rounds = {
                metric: tuple(round(value * factor, 3) for value in found) for metric, found in cell.rounds_us.items()
            }
            cells.append(cell.model_copy(update={"rounds_us": rounds}))
        tonight = summary.model_copy(update={"cells": tuple(cells), "started": summary.started + timedelta(night)})
        (run / "summary.json").write_text(tonight.model_dump_json(indent=1))
    return folder


def report_seconds(trials: int, rig: Rig) -> float:
    return _seconds("report", _grown_run(rig.folder, trials))


def trend_seconds(nights: int, rig: Rig) -> float:
    return _seconds("trend", _history(rig.folder, nights))


def report_mb(trials: int, rig: Rig) -> float:
    return peak_mb(rig, VCPE, "report", _grown_run(rig.folder, trials))


def trend_mb(nights: int, rig: Rig) -> float:
    return peak_mb(rig, VCPE, "trend", _history(rig.folder, nights))
