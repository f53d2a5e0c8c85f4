"""What a search leaves for its user: profile.yml, a page, and the reports of the runs that decided it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml
from matplotlib.axes import Axes

from vcpe.report import build, drawing
from vcpe.report.contents import chain_report
from vcpe.report.rendering import render
from vcpe.report.sla import Line
from vcpe.report.tables import Table
from vcpe.spec.profiles import Profile, shipped_profile
from vcpe.store.files import write_atomically
from vcpe.store.folder import load_run
from vcpe.tune import answer
from vcpe.tune.entries import Candidate
from vcpe.tune.folder import Tuner
from vcpe.tune.outcome import TuneResult

PROFILE, PAGE = "profile.yml", "tune.html"
_LEGEND = {"met the SLA": "#009E73", "failed": "#D55E00", "undecided, or no cheaper": "#888888"}
_MARKS = {"confirmed": (0, "o"), "passed": (0, "o"), "failed": (1, "x")}


@dataclass(frozen=True)
class Told:
    folder: Path
    result: TuneResult
    lines: Sequence[Line]
    caveats: Sequence[str]
    table: Table

    @property
    def files(self) -> list[str]:
        return [*[f"Profile: {self.folder / PROFILE}"] * self.result.confirmed, f"Page: {self.folder / PAGE}"]


def profile_text(profile: Profile, searched: Sequence[str]) -> str:
    """It names each knob that was searched and applies, and each other that differs from its base."""
    own, shipped = profile.knobs.plain(), shipped_profile(profile.base).knobs.plain()
    told = {*(it.axis for it in profile.swept), *(it for it in searched if it in profile.knobs.tuned)}
    knobs = {name: it for name, it in own.items() if name in told or it != shipped[name]}
    return yaml.safe_dump({"name": "winner", "base": profile.base, **knobs}, sort_keys=False, explicit_start=True)


def _scatter(result: TuneResult, label: str, xs: Sequence[float | None]) -> Axes:
    axes, colours = drawing.new_panel(label, logarithmic=True), list(_LEGEND.values())
    for it, x in zip(result.candidates, xs, strict=True):
        (tint, marker), y = _MARKS.get(it.state, (2, "s")), it.newest.latency_us
        if x is not None and y:
            axes.plot(x, y, marker, color=colours[tint], markersize=5)
        elif x is not None:
            axes.plot(x, 0.97, marker, color=colours[tint], markersize=5, transform=axes.get_xaxis_transform())
        if x is not None and y and it is result.best:
            axes.plot(x, y, "o", color=colours[0], markersize=13, markerfacecolor="none")
    if limit_us := next(filter(None, (it.search.limit_us for it in result.candidates)), None):
        axes.axhline(limit_us, color="black", linestyle="--", linewidth=1)
    axes.set_xlim(left=0)
    return axes


def _charts(result: TuneResult) -> drawing.Charts:
    if not (first := next((it for it in result.candidates if it.search.rounds), None)):
        return {}
    figure = first.search.figure
    with drawing.styled():
        panels = {f"Cost against {figure}": _scatter(result, "CPUs busy", [it.cpus for it in result.candidates])}
        if level := first.level:
            values = [it.level.value if it.level and it.search.rounds else None for it in result.candidates]
            panels[f"By {level.axis}"] = _scatter(result, ", ".join(filter(None, [level.axis, level.unit])), values)
        return drawing.finish(panels)


def _deciding(result: TuneResult) -> list[Candidate]:
    """The winner or the nearest, and the level above a capacity."""
    above = {(it.name, it.next) for it in result.capacities if it.name == result.name}
    found = [result.best or result.nearest, *(it for it in result.candidates if (it.name, it.level) in above)]
    return [it for it in found if it and it.search.rounds]


def write_outputs(folder: Path) -> Told:
    tuner = Tuner.open(folder)
    result, lineup = tuner.save(), tuner.lineup
    reports = {it: chain_report(load_run(folder / it)) for it in (str(own.newest.run) for own in _deciding(result))}
    for run, report in reports.items():
        build.write_files(report, folder / run)
    caveats = next((it.summary.caveats for it in reports.values()), ())
    told = Told(folder, result, list(answer.lines(lineup, result)), caveats, answer.table(lineup, result))
    if result.name and lineup.whole.tune:
        write_atomically(folder / PROFILE, profile_text(lineup.profiles[result.name], list(lineup.whole.tune.knobs)))
    else:
        (folder / PROFILE).unlink(missing_ok=True)
    links = {answer.title(it): it.newest.run for it in _deciding(result)}
    names = {"record": tuner.record, "rounds": lineup.rounds, "charts": _charts(result), "legend": _LEGEND}
    write_atomically(folder / PAGE, render("tune.html.j2", told=told, links=links, **names))
    return told
