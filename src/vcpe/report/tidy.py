"""A folder of runs as one figure to a row, in CSV and in OpenMetrics. docs/nightly.md has the columns."""

import csv
import math
import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from vcpe.analysis.cells import NamedStream
from vcpe.analysis.figures import Figures
from vcpe.history.digest import Measured, Outline
from vcpe.history.nights import Night, read_nights
from vcpe.report.exports import FACTORS, factor_column, spreadsheet_text
from vcpe.spec.metrics import METRICS, Metric, Unit
from vcpe.spec.plan import Place

_BEFORE_FACTORS = ("run", "started", "campaign", "label", "state", "profile", "topology", "frame")
_AFTER_FACTORS = ("stream", "tenant", "direction", "metric", "value", "unit")
_COLUMNS = (*_BEFORE_FACTORS, *_AFTER_FACTORS)
# Prometheus wants base units: each name, and how many of ours make one.
_BASE_UNITS: dict[Unit, tuple[str, float]] = {
    "us": ("seconds", 1e6),
    "percent": ("ratio", 100),
    "score": ("", 1),
    "pps": ("frames_per_second", 1),
}


class _Stream(NamedStream):
    figures: Figures


class _Cell(Place):
    streams: list[_Stream]


class _Summary(Outline):
    cells: list[_Cell]
    searches: list[Measured]


@dataclass(frozen=True, slots=True)
class _Line:
    """A stream in one run."""

    night: Night
    place: Place
    stream: str
    tenant: int | None
    direction: str
    values: Sequence[float]  # one for each of METRICS; NaN where it has none

    def columns(self) -> dict[str, str]:
        night, place = self.night, self.place
        before = (night.run, night.started.isoformat(), night.campaign, night.label, night.state)
        own = zip(_BEFORE_FACTORS, (*before, place.profile, place.topology, place.frame), strict=True)
        factors = {factor_column(name, _COLUMNS): level for name, level in place.factors.items()}
        stream = {"stream": self.stream, "tenant": str(self.tenant or ""), "direction": self.direction}
        return {name: text or "" for name, text in own} | factors | stream


def read_export(folder: Path) -> tuple[list[_Line], list[str]]:
    """And what could not be read."""
    lines: list[_Line] = []
    places: dict[object, Place] = {}

    def take(night: Night, summary: _Summary) -> None:
        def add(cell: Place, stream: str, tenant: int | None, direction: str, figures: Figures) -> None:
            values = array("d", [figures.get(name, math.nan) for name in METRICS])
            place = places.setdefault(cell.key, Place(**dict(cell)))
            lines.append(_Line(night, place, stream, tenant, direction, values))

        for cell in summary.cells:
            for it in cell.streams:
                add(cell, it.label, it.tenant, it.direction, it.figures)
        for search in summary.searches:
            add(search, "", None, "both", search.figures)

    unreadable = read_nights(folder, _Summary, take).unreadable
    return sorted(lines, key=lambda line: (line.night.started, line.night.run)), unreadable


def write_csv(lines: Sequence[_Line], out: TextIO) -> None:
    factors = dict.fromkeys([*FACTORS, *(name for line in lines for name in line.place.factors)])
    headers = [*_BEFORE_FACTORS, *(factor_column(name, _COLUMNS) for name in factors), *_AFTER_FACTORS]
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(spreadsheet_text, headers))
    for line in lines:
        columns = line.columns()
        texts = [spreadsheet_text(columns.get(header, "")) for header in headers[:-3]]
        figures = zip(METRICS.values(), line.values, strict=True)
        writer.writerows([*texts, it.name, value, it.unit] for it, value in figures if not math.isnan(value))


def _label_names(columns: dict[str, str]) -> list[str]:
    """A WAN's factor may have a name that no label can, or one that differs from another's only by that."""
    taken: list[str] = []
    for column in columns:
        name = column if re.fullmatch("[a-z][a-z0-9_]*", column) else "factor_" + re.sub("[^a-z0-9]+", "_", column)
        while name in (*taken, "le", "quantile"):
            name += "_"
        taken.append(name)
    return taken


def _labels(line: _Line) -> str:
    """The start is the sample's time."""
    columns = {name: text for name, text in line.columns().items() if text and name != "started"}
    quoted = (re.sub(r'(["\\])', r"\\\1", text).replace("\n", r"\n") for text in columns.values())
    return ",".join(f'{name}="{text}"' for name, text in zip(_label_names(columns), quoted, strict=True))


def _family(metric: Metric, samples: Sequence[tuple[str, float, int]]) -> Iterator[str]:
    unit, scale = _BASE_UNITS[metric.unit]
    name = "_".join(filter(None, ["vcpe", metric.name, unit]))
    yield f"# HELP {name} A stream's {metric.title} in one run.\n# TYPE {name} gauge\n"
    yield f"# UNIT {name} {unit}\n" * bool(unit)
    yield from (f"{name}{{{labels}}} {value / scale:.12g} {unix_s}\n" for labels, value, unix_s in samples)


def write_openmetrics(lines: Sequence[_Line], out: TextIO) -> None:
    labelled = [(_labels(line), line.values, int(line.night.started.timestamp())) for line in lines]
    for index, metric in enumerate(METRICS.values()):
        if samples := [(labels, it[index], unix_s) for labels, it, unix_s in labelled if not math.isnan(it[index])]:
            out.writelines(_family(metric, samples))
    out.write("# EOF\n")
