"""A trend in words and tables, for the page and the terminal."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import TypeVar

from vcpe.analysis.environment import Difference
from vcpe.history.findings import Change, Findings, Step
from vcpe.history.nights import DAY
from vcpe.report.sla import Line
from vcpe.report.tables import CELL, Table, where
from vcpe.report.wording import MISSING, by_prominence
from vcpe.spec.metrics import METRICS
from vcpe.text import at_most, counted, listed

_DIFFERENCES_SHOWN, _OTHERS_NAMED = 6, 4
_STEP = (*CELL, "Metric", "Before", "After", "Change", "Verdict", "With it")

AnyStep = TypeVar("AnyStep", bound=Step)


def _differences_text(found: Sequence[Difference]) -> str:
    lines = [f"{it.name}: {it.before or MISSING} → {it.after or MISSING}" for it in found]
    return "; ".join(at_most(lines, _DIFFERENCES_SHOWN)) or "nothing"


def _together(steps: Iterable[AnyStep], key: Callable[[AnyStep], Hashable]) -> Iterator[tuple[AnyStep, list[str]]]:
    """The figures of a cell move together. The most prominent stands for them, with the others' names."""
    groups: dict[Hashable, dict[str, AnyStep]] = {}
    for step in steps:
        groups.setdefault((step.key, key(step)), {})[step.metric] = step
    for group in groups.values():
        first, *others = by_prominence(group)
        yield group[first], others


def _family(step: Step) -> Hashable:
    """A new loss or a far later frame must not hide behind a slightly higher mean."""
    return step.verdict, step.unit, METRICS[step.metric].is_extreme


def _occasions(found: Findings) -> Callable[[Change], Hashable]:
    """A step's is its night. Drifts of a cell that overlap share the night on which the first began."""
    began: dict[Hashable, datetime] = {}
    spans: dict[Hashable, tuple[datetime, datetime]] = {}
    for it in (it for it in reversed(found.changes) if it.kind == "drift"):
        start, end = spans.get(it.key, (it.started, it.started))
        spans[it.key] = start if it.started <= end else it.started, max(end, it.started + it.nights * DAY)
        began[it.key, it.run] = spans[it.key][0]
    return lambda it: (it.kind, began[it.key, it.run] if it.kind == "drift" else it.run)


def _events(found: Findings) -> list[tuple[Change, list[str]]]:
    occasion = _occasions(found)
    return list(_together(found.changes, lambda it: (occasion(it), _family(it))))


def leading_metrics(found: Findings) -> set[str]:
    return {change.metric for change, _ in _events(found)}


def _step_row(step: Step, others: Sequence[str], note: str = "") -> tuple[str, ...]:
    metric = METRICS[step.metric]
    change = "" if metric.is_share or not step.before else f"{step.after / step.before - 1:+.0%}"
    return (
        *(*where(step), metric.title, metric.text(step.before), metric.text(step.after)),
        *(change, step.verdict + note, ", ".join(at_most((METRICS[name].title for name in others), _OTHERS_NAMED))),
    )


def headlines(found: Findings) -> Iterator[Line]:
    if found.stopped:
        last = found.last_of_job.started
        days = counted((datetime.now(UTC) - last).days, "day")
        yield Line(f"The job has stopped: no night has run for {days}, since {last:%Y-%m-%d}.", "missed")
    states = Counter(night.state for night in found.nights)
    nights = listed(f"{count:,} {state}" for state, count in states.most_common())
    occasion = _occasions(found)
    verdicts = Counter(it.verdict for it, _ in _together(found.changes, lambda it: (occasion(it), it.verdict)))
    changes = listed(f"{count:,} for the {word}" for word, count in verdicts.items()) if verdicts else "none"
    newest = found.nights[-1].state
    yield Line(f"{counted(len(found.nights), 'night')}: {nights}. The newest: {newest}. Changes: {changes}.")
    if split := next(reversed(found.splits), None):
        kinds = listed(dict.fromkeys(it.kind for it in split.differences) or ["campaign"])
        moved = Counter(step.verdict for step, _ in _together(split.steps, lambda it: it.verdict))
        cells = [f"{word} in {counted(moved[word], 'cell')}" for word in ("worse", "better") if moved[word]]
        yield Line(f"The {kinds} changed on {split.started:%Y-%m-%d}: {listed(cells or ['no clear step'])}.")
    for night in (night for night in found.nights if night.run and night.run == found.accepted):
        label = f" ({night.label})" if night.label else ""
        yield Line(f"The accepted run is {night.run}, of {night.started:%Y-%m-%d}{label}.")


def changes(found: Findings) -> Table:
    rows = []
    for it, others in _events(found):
        note = f", slowly over {it.nights:,} nights" if it.kind == "drift" else ", one night so far" * (it.nights == 1)
        changed = f"labelled {it.label}; " * bool(it.label) + _differences_text(it.differences)
        rows.append((f"{it.started:%Y-%m-%d}", *_step_row(it, others, note), changed.removesuffix("; nothing")))
    return Table(("Night", *_STEP, "Changed then"), rows, range(5, 8))


def splits(found: Findings) -> Table:
    rows = [(f"{it.started:%Y-%m-%d}", _differences_text(it.differences)) for it in reversed(found.splits)]
    return Table(("Night", "The conditions changed"), rows)


def split_steps(found: Findings) -> Table:
    """Each cell's first figure, and those that clearly moved."""
    rows = []
    for split in reversed(found.splits):
        shown = [it for it in split.steps if it.verdict != "inconclusive" or it.metric in ("latency_mean", "ndr")]
        rows += [(f"{split.started:%Y-%m-%d}", *_step_row(*it)) for it in _together(shown, _family)]
    return Table(("Across", *_STEP), rows, range(5, 8))


def troubles(found: Findings) -> Table:
    rows = [
        (f"{night.started:%Y-%m-%d}", night.state, night.run or MISSING, night.label or "", night.reason or "")
        for night in reversed(found.nights)
        if night.state != "passed"
    ]
    return Table(("Night", "State", "Run", "Label", "Why"), rows)


def labels(found: Findings) -> Table:
    rows = [(f"{it.started:%Y-%m-%d}", it.label, it.state, it.run or "") for it in reversed(found.nights) if it.label]
    return Table(("Night", "Label", "State", "Run"), rows)
