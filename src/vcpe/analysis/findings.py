"""Whether the findings of the BT and Intel study held in a run."""

from collections.abc import Iterator

from vcpe.analysis.cells import Cell
from vcpe.analysis.comparisons import Comparison, Verdict
from vcpe.analysis.studies import Finding, Study
from vcpe.analysis.summary import Summary
from vcpe.records.findings import Judged, Outcome
from vcpe.spec.campaign import Campaign
from vcpe.spec.profiles import shipped_profile

_OUTCOMES: dict[Verdict, Outcome] = {"better": "held", "inconclusive": "inconclusive", "worse": "did not hold"}


class TuningFinding(Finding):
    test: str = "tuning lowers the figure"  # by how much depends on the hardware, and is not judged
    topology: str
    published: str
    metric: str
    frame: str | None = None  # None for every frame profile
    duration_s: float = 0  # the least that our trials must last


class TuningStudy(Study):
    levels: dict[str, str]  # of the factors that it held still
    findings: tuple[TuningFinding, ...]


def study() -> TuningStudy:
    return TuningStudy.load("bt-intel")


def judge_findings(campaign: Campaign, summary: Summary) -> Iterator[Judged]:
    """None, unless the run sets the shipped tuned profile against the shipped baseline."""
    reference, *others = campaign.profiles
    tuned = next((profile.name for profile in others if profile.knobs == shipped_profile("tuned").knobs), None)
    if tuned and not reference.as_found and reference.knobs == shipped_profile("baseline").knobs:
        yield from (_judge(finding, campaign, summary, tuned) for finding in study().findings)


def _judge(finding: TuningFinding, campaign: Campaign, summary: Summary, tuned: str) -> Judged:
    """Its values are ratios; of loss, they are the frames lost and the frames sent."""

    def covers(it: Cell | Comparison) -> bool:
        alike = all(it.factors.get(name, level) == level for name, level in study().levels.items())
        placed = it.topology == finding.topology and finding.frame in (None, it.frame)
        return alike and placed and campaign.duration_s >= finding.duration_s

    cells = [it for it in summary.cells if covers(it) and it.profile in (campaign.profiles[0].name, tuned)]
    outcomes: list[Outcome] = ["inconclusive" for it in cells if 2 * it.valid_trials <= campaign.repetitions]
    if finding.metric == "loss" and cells:
        outcomes += ["did not hold" if it.lost_in_all else "held" for it in cells]
        frames = sum(it.lost_in_all for it in cells), sum(it.sent + it.discarded.sent for it in cells)
        return finding.judged(outcomes, frames)
    ours = [it for it in summary.comparisons if covers(it) and (it.candidate, it.metric) == (tuned, finding.metric)]
    outcomes += [_outcome(campaign, it) for it in ours]
    outcomes += ["inconclusive" for _ in range(sum(it.profile == tuned for it in cells) - len(ours))]
    return finding.judged(outcomes, (it.seen_ratio or it.ratio for it in ours))


def _outcome(campaign: Campaign, found: Comparison) -> Outcome:
    """The study's soak is one maximum against another. So is ours, where it left no intervals to test."""
    if campaign.interval_s and found.seen_ratio and set(found.labels) == {"descriptive"}:
        return "held" if found.seen_ratio < 1 else "did not hold"
    return _OUTCOMES[found.verdict]
