"""Further rounds, for the cells whose gates they may decide."""

from collections.abc import Iterable, Mapping

from vcpe.analysis.answers import Check
from vcpe.analysis.gates import judge_gates
from vcpe.analysis.summary import find_sides
from vcpe.spec.campaign import Campaign
from vcpe.spec.gates import TO_REFERENCE
from vcpe.spec.plan import Block, Key, plan_blocks
from vcpe.store.folder import Run


def next_rounds(campaign: Campaign, checks: Iterable[Check], rounds: Mapping[Key, int]) -> dict[Key, int]:
    """`rounds` has the cells that are beyond the campaign's repetitions. A ratio takes its reference along."""
    wanted = dict(rounds)
    for check in (check for check in checks if check.needs_rounds):
        own = check.key
        keys = [own, (*own[:2], campaign.profiles[0].name)] if check.kind in TO_REFERENCE else [own]
        done = min(rounds.get(key, campaign.repetitions) for key in keys)
        if done < campaign.looks[-1]:
            wanted |= {key: max(wanted.get(key, 0), campaign.look_at(done + 1)) for key in keys}
    return wanted


def further_blocks(run: Run) -> list[Block]:
    """A trial that has spent its attempts is left to --resume."""
    campaign = run.record.campaign
    rounds = next_rounds(campaign, judge_gates(campaign, find_sides(run), run.record.accepted), run.further_rounds())
    return plan_blocks(campaign, {trial.id for trial in run.trials}, rounds)
