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
    tested = {
        index: found.p
        for index, found in enumerate(comparisons)
        if found.candidate == name and found.p is not None and {"withheld", "limited", "busy"}.isdisjoint(found.labels)
    }
    if not (name and tested):
        return None
    return Control(
        profile=name,
        comparisons=len(tested),
        false_verdicts=sum(comparisons[index].verdict != "inconclusive" for index in tested),
        biased=min(holm(list(tested.values()))) <= ALPHA,
    )
