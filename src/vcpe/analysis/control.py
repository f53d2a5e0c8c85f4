"""The A/A control: the reference against itself, where every verdict is a false one."""

from collections.abc import Sequence

from vcpe.analysis.comparisons import Comparison
from vcpe.analysis.estimates import ALPHA, holm
from vcpe.model import Model
from vcpe.spec.campaign import Campaign


class Control(Model):
    profile: str
    comparisons: int
    false_verdicts: int
    biased: bool  # one of them stands after Holm's correction, which chance gives in one run of twenty


def judge_control(campaign: Campaign, comparisons: Sequence[Comparison]) -> Control | None:
    name = next((profile.name for profile in campaign.profiles if profile.is_control), None)
    own = [it for it in comparisons if it.candidate == name and {"withheld", "limited", "busy"}.isdisjoint(it.labels)]
    if not (name and (p_values := [it.p for it in own if it.p is not None])):
        return None
    false_verdicts = sum(it.verdict != "inconclusive" for it in own)
    biased = min(holm(p_values)) <= ALPHA
    return Control(profile=name, comparisons=len(p_values), false_verdicts=false_verdicts, biased=biased)
