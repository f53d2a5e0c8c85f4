"""The findings of the BT and Intel study beside a run's own figures, and whether each held."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import yaml

from vcpe.analysis.cells import Cell
from vcpe.analysis.comparisons import Comparison, Verdict
from vcpe.analysis.outcomes import Outcome, overall
from vcpe.analysis.summary import Summary
from vcpe.model import Model
from vcpe.resources import resource
from vcpe.spec.campaign import Campaign
from vcpe.spec.profiles import shipped_profile

# A finding is that tuning lowers the figure. Its size depends on the hardware, and is not judged.
_OUTCOMES: dict[Verdict, Outcome] = {"better": "held", "inconclusive": "inconclusive", "worse": "did not hold"}


class Finding(Model):
    title: str
    topology: str
    published: str
    metric: str
    frame: str | None = None  # None for every frame profile
    duration_s: float = 0  # the least that our trials must last


class Study(Model):
    source: str
    caveat: str
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class Judged:
    finding: Finding
    outcome: Outcome
    comparisons: Sequence[Comparison] = ()
    cells: Sequence[Cell] = ()


@functools.cache
def study() -> Study:
    return Study(**yaml.safe_load(resource("benchmarks/published/bt-intel.yml").read_bytes()))


def judge_findings(campaign: Campaign, summary: Summary) -> Iterator[Judged]:
    """None, unless the run sets the shipped tuned profile against the shipped baseline."""
    reference, *others = campaign.profiles
    tuned = next((profile.name for profile in others if profile.knobs == shipped_profile("tuned").knobs), None)
    if reference.as_found or reference.knobs != shipped_profile("baseline").knobs or tuned is None or campaign.wan:
        return
    for finding in study().findings:

        def covers(it: Cell | Comparison, finding: Finding = finding) -> bool:
            quiet = it.factors.get("neighbour", "none") == "none" and campaign.duration_s >= finding.duration_s
            return quiet and it.topology == finding.topology and finding.frame in (None, it.frame)

        cells = [it for it in summary.cells if covers(it) and it.profile in (reference.name, tuned)]
        ours = [it for it in summary.comparisons if covers(it) and (it.candidate, it.metric) == (tuned, finding.metric)]
        if finding.metric == "loss":
            outcomes: list[Outcome] = ["did not hold" if it.lost_in_all else "held" for it in cells]
        else:
            outcomes = [_outcome(campaign, it) for it in ours]
            outcomes += ["inconclusive" for _ in range(sum(it.profile == tuned for it in cells) - len(ours))]
        outcomes += ["inconclusive" for it in cells if 2 * it.valid_trials <= campaign.repetitions]
        yield Judged(finding, overall(outcomes), ours, cells)


def _outcome(campaign: Campaign, found: Comparison) -> Outcome:
    """The study's soak is one maximum against another. So is ours, where it left no intervals to test."""
    if campaign.interval_s and found.seen_ratio and set(found.labels) == {"descriptive"}:
        return "held" if found.seen_ratio < 1 else "did not hold"
    return _OUTCOMES[found.verdict]
