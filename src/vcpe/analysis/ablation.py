"""Which knob bought what: the reference against itself with one knob taken away."""

import math
from collections.abc import Sequence

from vcpe.analysis.comparisons import Comparison
from vcpe.analysis.groups import grouped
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
    ranked = (it for it in comparisons if it.candidate in knobs and it.metric == RANKED_BY)
    return [
        KnobEffect(**dict(it), knob=knob, rank=rank, applied=(it.topology, knob) not in lacked)
        for group in grouped(ranked, lambda it: (it.topology, case_name(it.frame, it.factors))).values()
        for rank, it in enumerate(sorted(group, key=lambda it: -abs(math.log(it.ratio))), 1)
        for knob in [knobs[it.candidate]]
    ]
