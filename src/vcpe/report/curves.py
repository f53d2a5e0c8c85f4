"""The charts that need the trials themselves: percentile curves, the timeline, and a soak against its start."""

import math
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from vcpe.analysis.cells import direction_pools
from vcpe.analysis.soaks import soak_maxima
from vcpe.analysis.summary import Summary, attempts_by_cell
from vcpe.records.run import TrialRecord
from vcpe.report.charts import labelled_bar, slot
from vcpe.report.drawing import PANELS_MAX, Charts, by_panel, finish, new_panel
from vcpe.report.wording import place_text, topology_text
from vcpe.store.folder import Run
from vcpe.text import duration_text

_NINES = ("0", "90", "99", "99.9", "99.99", "99.999", "99.9999", "99.99999", "99.999999")


def draw_percentiles(run: Run, summary: Summary, colours: dict[str, str]) -> Charts:
    attempts = attempts_by_cell(run)
    panels: dict[str, Axes] = {}
    measured = [cell for cell in summary.cells if cell.latency_us]
    for title, cells in by_panel(measured, lambda it: f"Percentiles, {place_text(it)}").items():
        axes = panels[title] = new_panel("Percentile", logarithmic=True)
        for cell in cells:
            pools = direction_pools([trial for trial in attempts[cell.key] if trial.valid], "latency")
            nines = np.linspace(0, math.log10(max(pool.count for pool in pools)), 80)
            percents = (100 - 100 * 10**-nines).tolist()
            worse_ns = np.max([[pool.percentile_ns(percent) for percent in percents] for pool in pools], axis=0)
            worse_ns[-1] = max(pool.max_ns for pool in pools)
            axes.plot(nines, worse_ns / 1000, color=colours[cell.profile])
        ticks = _NINES[: int(axes.get_xlim()[1]) + 1]
        axes.set_xticks(range(len(ticks)), ticks, fontsize=10 if len(ticks) < 7 else 7)
    return finish(panels)


def _moments(trial: TrialRecord) -> Iterator[tuple[int, float, float, bool]]:
    """A start, a mean and a maximum in ns, and whether they count: for each interval, or for the whole."""
    for part in trial.intervals:
        if found := [stream.latency_ns for stream in part.streams if stream.latency_ns]:
            valid = trial.valid and not part.invalid_reasons
            yield part.started_unix_ns, max(it[1] for it in found), max(it[2] for it in found), valid
    if not trial.intervals and (timed := [stream.latency for stream in trial.streams if stream.latency]):
        yield trial.started_unix_ns, max(it.mean_ns for it in timed), max(it.max_ns for it in timed), trial.valid


def draw_timeline(run: Run, colours: dict[str, str]) -> Charts:
    series: dict[str, dict[str, list[tuple[int, float, float, bool]]]] = {}
    for trial in (trial for trial in run.trials if not trial.search and trial.profile in colours):
        for moment in _moments(trial):
            series.setdefault(trial.topology, {}).setdefault(trial.profile, []).append(moment)
    times = [moment[0] for profiles in series.values() for moments in profiles.values() for moment in moments]
    first_ns, last_ns = min(times, default=0), max(times, default=0)
    unit, unit_ns = ("Hours", 3600e9) if last_ns - first_ns > 3 * 3600e9 else ("Minutes", 60e9)
    panels = {}
    for topology in [each.name for each in run.record.campaign.topologies if each.name in series][: PANELS_MAX // 2]:
        axes = panels[f"Timeline, {topology_text(topology)}"] = new_panel(f"{unit} from the first trial", True)
        for profile, moments in series[topology].items():
            when, mean_ns, max_ns, valid = map(np.array, zip(*moments, strict=True))
            x, colour = (when - first_ns) / unit_ns, colours[profile]
            axes.plot(x[valid], mean_ns[valid] / 1000, "o", color=colour, markersize=3)
            axes.plot(x[valid], max_ns[valid] / 1000, "_", color=colour, markersize=5)
            axes.plot(x[~valid], max_ns[~valid] / 1000, "x", color=colour, markersize=4)
    return finish(panels)


def draw_soaks(run: Run, colours: dict[str, str]) -> Charts:
    panels: dict[str, Axes] = {}
    groups = by_panel(soak_maxima(run), lambda it: f"Maximum latency, {topology_text(it.topology)}, {it.case}")
    for title, soaks in groups.items():
        axes = panels[title] = new_panel("Measured for")
        labels = [f"the first {duration_text(soaks[0].short_s)}", duration_text(run.record.campaign.duration_s)]
        axes.set_xticks([0, 1], labels)
        for soak in soaks:
            shift, width = slot(soak.profile, colours)
            for group, value_ns in enumerate((soak.short_ns, soak.whole_ns)):
                if value_ns:
                    labelled_bar(axes, value_ns / 1000, group + shift, width, colours[soak.profile])
    return finish(panels)
