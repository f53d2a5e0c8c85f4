"""Which of a topology's tenants fares worst, and how far they lie apart."""

import statistics
from collections.abc import Iterable, Iterator, Sequence

from vcpe.analysis.answers import Check
from vcpe.analysis.cells import Cell, CellStream
from vcpe.analysis.groups import grouped
from vcpe.analysis.summary import Summary
from vcpe.cpus.seats import seats_text
from vcpe.report import sla
from vcpe.report.tables import CELL, NO_TABLE, Table, where
from vcpe.report.wording import MISSING, place_text
from vcpe.spec.campaign import Campaign
from vcpe.spec.metrics import METRICS, Metric
from vcpe.store.folder import Run
from vcpe.text import listed

Ranking = Sequence[tuple[float, CellStream]]


def _ranking(streams: Iterable[CellStream], metric: Metric) -> Ranking:
    """Each tenant's worst stream, with the worst tenant first."""
    found = [(it.figures[metric.name], it) for it in streams if metric.name in it.figures]
    ranked = sorted(found, key=lambda it: it[0], reverse=not metric.higher_is_better)
    return [own[0] for own in grouped(ranked, lambda it: it[1].tenant).values()]


def _spread(ranking: Ranking) -> tuple[float, float, float]:
    return ranking[0][0], statistics.median(value for value, _ in ranking), ranking[-1][0]


def _worst(cell: Cell, check: Check) -> Iterator[tuple[bool, str]]:
    """With whether the tenants differ. A time that heavy loss has left without a value is told by that loss."""
    metric = check.measure if check.value is not None else METRICS["loss"]
    streams = [it for it in cell.streams if check.choice.covers(it.name, it.direction)]
    if not check.gate:
        streams = [it for it in streams if it.name and it.is_call] or streams
    if not (ranking := _ranking(streams, metric)):
        return
    worst, median, best = map(metric.text, _spread(ranking))
    count, stream = len({it.tenant for it in streams}), ranking[0][1]
    told = f"each of {count} tenants has a {metric.title} of {worst}"
    if worst != best:
        told = (
            f"the worst of {count} tenants is tenant {stream.tenant}: the {metric.title} of its {stream.way} is "
            f"{worst}, where the median tenant has {median} and the best {best}"
        )
    yield worst != best, f"In {cell.profile}, {told} ({place_text(cell)})."


def worst_lines(campaign: Campaign, summary: Summary) -> Iterator[str]:
    """By the gravest limit that tells a profile's tenants apart: a gate's, or else a voice budget's."""
    cells = {cell.key: cell for cell in summary.cells if any(it.tenant for it in cell.streams)}
    gates, budgets = (
        [it for it in checks if it.key in cells and it.is_absolute] for checks in (summary.gates, summary.budgets)
    )
    for profile in (it.name for it in campaign.profiles if not it.varies):
        own_gates, own_budgets = ([it for it in checks if it.profile == profile] for checks in (gates, budgets))
        own = sorted(own_gates or own_budgets, key=sla.gravity, reverse=True)
        if told := [it for check in own if check.state == own[0].state for it in _worst(cells[check.key], check)]:
            yield max(told, key=lambda it: it[0])[1]


def crossing_lines(run: Run) -> Iterator[str]:
    if profiles := dict.fromkeys(trial.profile for trial in run.trials if trial.crossed):
        frames = sum(trial.crossed for trial in run.trials)
        yield f"Tenants are not kept apart in {listed(profiles)}: {frames:,} of their frames reached another."


def seat_lines(run: Run) -> Iterator[str]:
    """As the audits found them, for the topology with most tenants."""
    campaign = run.record.campaign
    topology = max(campaign.topologies, key=lambda it: it.tenants)
    audits = {trial.profile: trial.audit for trial in run.trials if trial.topology == topology.name}
    for profile in (it.name for it in campaign.profiles if it.name in audits and not it.varies):
        workers = [it for it in audits[profile].workers if it.of != "switch" and len(it.cpus) == 1]
        if topology.tenants > 1 and workers:
            yield f"In {profile}, {seats_text({it.of: it.cpus[0] for it in workers})}."


def _columns(streams: Sequence[CellStream], metric: Metric) -> list[str]:
    if not (ranking := _ranking(streams, metric)):
        return [MISSING] * 3
    worst, median, best = map(metric.number, _spread(ranking))
    return [worst + f" (tenant {ranking[0][1].tenant})" * (worst != best), median, best]


def table(summary: Summary) -> Table:
    """It also has the cells with one tenant, if any has more."""
    if not any(it.tenant for cell in summary.cells for it in cell.streams):
        return NO_TABLE
    rows = [
        (
            *(*where(cell), way, str(len(own))),
            *(*_columns(own, METRICS["latency_p99"]), *_columns(own, METRICS["loss"])),
            _columns(own, METRICS["mos"])[0] if own[0].is_call else MISSING,
        )
        for cell in summary.cells
        for way, own in grouped(cell.streams, lambda it: it.way).items()
    ]
    spread = ("median", "best")
    headers = ("Stream", "Tenants", "Worst p99", *spread, "Worst loss, %", *spread, "Worst MOS")
    return Table((*CELL, *headers), rows, range(4, 12))
