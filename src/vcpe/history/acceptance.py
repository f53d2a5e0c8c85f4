"""Whether later nights may be held against a run."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from vcpe.analysis.environment import differences
from vcpe.analysis.summary import Summary, find_sides, summarise
from vcpe.analysis.two_runs import require_rounds
from vcpe.errors import InputError
from vcpe.history.digest import Digest, read_summary
from vcpe.history.folder import read_notes
from vcpe.history.nights import gaps_text
from vcpe.history.series import ESTABLISHED_DAYS
from vcpe.store.folder import Run
from vcpe.text import listed


def require_acceptable(run: Run, history: Path) -> None:
    sides = find_sides(run)
    summary = summarise(run, sides)
    if reasons := [*_other_campaign(summary, history), *_faults(run, summary)]:
        raise InputError(f"{run.path}: cannot be accepted. {' '.join(reasons)}")
    require_rounds(run, sides.values())


def _faults(run: Run, summary: Summary) -> Iterator[str]:
    """A slowdown is what accepting is for."""
    failed = [f"gate {it.gate} ({it.metric} {it.kind})" for it in summary.failed_checks if it.kind != "max_slowdown"]
    if failed:
        yield f"It failed {listed(dict.fromkeys(failed))}. Accept a night that meets the SLA."
    if gaps := gaps_text(summary.valid_trials, summary.planned_trials):
        yield f'It is incomplete: {gaps}. Finish it with "vcpe run --resume", or accept another.'


def _recent(history: Path) -> Iterator[tuple[str, Digest]]:
    """The job's nights that can be read, the newest first."""
    for name, _ in sorted(read_notes(history).items(), key=lambda it: it[1].started, reverse=True):
        try:
            yield name, read_summary(history / name, Digest)
        except InputError:
            continue


def _other_campaign(summary: Summary, history: Path) -> Iterator[str]:
    """The job's campaign is the one that most of its last nights are named for, as it was last run."""
    nights = list(islice(_recent(history), 2 * ESTABLISHED_DAYS - 1))
    for usual, _ in Counter(digest.campaign for _, digest in reversed(nights)).most_common(1):
        name, newest = next(night for night in nights if night[1].campaign == usual)
        if names := [it.name for it in differences(newest.environment, summary.environment) if it.kind == "campaign"]:
            yield (
                f"It is of another campaign than the job's: it differs from {name} in {listed(names)}. Accept a night "
                f'of "{usual}". A campaign of another name is the job\'s after {ESTABLISHED_DAYS} nights.'
            )
