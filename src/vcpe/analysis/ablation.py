"""Which knob bought what: the reference against itself with one knob taken away."""

import math
from collections.abc import Sequence

from vcpe.analysis.comparisons import Comparison
from vcpe.spec.campaign import case_name
from vcpe.store.folder import Run

RANKED_BY = "latency_mean"


class KnobEffect(Comparison):
    knob: str
    rank: int  # 1 for the largest change of mean latency in its topology and case
    applied: bool  # whether the audit found the knob on the reference


def rank_knobs(run: Run, comparisons: Sequence[Comparison]) -> list[KnobEffect]:
    knobs = {profile.name: profile.without for profile in run.record.campaign.profiles if profile.without}
    reference = run.record.campaign.profiles[0].name
    lacked = {
        (trial.topology, knob.name)
        for trial in run.trials
        for knob in (trial.audit.knobs if trial.profile == reference else ())
        if knob.state in ("unavailable", "failed")
    }
    groups: dict[tuple[str, str], list[Comparison]] = {}
    for found in (found for found in comparisons if found.candidate in knobs and found.metric == RANKED_BY):
        groups.setdefault((found.topology, case_name(found.frame, found.factors)), []).append(found)
    return [
        KnobEffect(
            **dict(found),
            knob=knobs[found.candidate],
            rank=rank,
            applied=(found.topology, knobs[found.candidate]) not in lacked,
        )
        for group in groups.values()
        for rank, found in enumerate(sorted(group, key=lambda found: -abs(math.log(found.ratio))), 1)
    ]
