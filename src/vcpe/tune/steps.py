"""A search's next trials, as far as its budget allows."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from vcpe.errors import InputError
from vcpe.model import Model
from vcpe.node.machine import Machine
from vcpe.precheck.rack import check_rack
from vcpe.precheck.server import check_chains, check_speeds
from vcpe.spec.host_vars import HostVars
from vcpe.spec.plan import Block, estimate_seconds, plan_blocks
from vcpe.spec.testbed import node_for
from vcpe.spec.units import parse_seconds
from vcpe.store.folder import load_run
from vcpe.text import counted, duration_text, listed
from vcpe.tune import climb, race
from vcpe.tune.answer import title
from vcpe.tune.entries import Advance, Candidate
from vcpe.tune.folder import Tuner
from vcpe.tune.lineup import merged
from vcpe.tune.outcome import ladders
from vcpe.tune.standing import ended_ids

_HURRY_SHARE = 0.4  # of the budget, which is kept for deciding and confirming
_STEP_S = 120  # at most, unless one round is longer
_USUAL_REBOOT_S = 300.0


def read_budget(text: str) -> float | None:
    try:
        budget_s = parse_seconds(text) if text else None
    except ValueError as error:
        raise InputError(f"The budget {error}") from None
    if budget_s == 0:
        raise InputError('A budget of 0 allows no trial. Give a time such as "10 min", or leave it out.')
    return budget_s


class Clock(Model):
    """What one step hands to the next."""

    began: float  # these two in Unix time
    stepped: float = 0
    budget_s: float | None = None
    boot: tuple[bool, ...] | None = None
    reboots: bool = False  # these two of the step before
    planned_s: float = 0
    took_s: float = 0  # these two of all steps without a reboot
    estimated_s: float = 0
    reboot_s: float | None = None

    def at(self, now: float) -> "Clock":
        took_s = now - self.stepped
        if self.reboots:
            return self.model_copy(update={"reboot_s": max(self.reboot_s or 0, took_s - self.scaled(self.planned_s))})
        found = {"took_s": self.took_s + took_s, "estimated_s": self.estimated_s + self.planned_s}
        return self.model_copy(update=found) if self.planned_s else self

    def scaled(self, estimate_s: float) -> float:
        return estimate_s * (self.took_s / self.estimated_s if self.estimated_s else 1)

    def left_s(self, now: float) -> float:
        return math.inf if self.budget_s is None else self.began + self.budget_s - now


class NextStep(Model):
    run: Path | None = None
    blocks: Sequence[Block] = ()
    clock: Clock
    notice: str = ""


def _move(tuner: Tuner, boot: tuple[bool, ...], hurry: bool) -> Advance | None:
    allowed = tuner.lineup.rounds
    if not tuner.lineup.ladder:
        return race.next_move(tuner.candidates, allowed, boot, hurry)
    each = sorted(ladders(tuner.candidates), key=lambda it: (it[0].boot != boot, it[0].boot))
    return next(filter(None, (climb.next_move(it, allowed, hurry) for it in each)), None)


def _refusal(tuner: Tuner, it: Candidate, hosts: Sequence[HostVars], machines: Mapping[str, Machine]) -> str | None:
    """Only a ladder's lowest level was checked beforehand."""
    blocks = plan_blocks(tuner.lineup.campaign_of(it.name, it.level))
    try:
        check_rack(hosts, blocks)
        for machine in machines.values():
            check_speeds(machine, hosts, blocks)
        if not (node := node_for(blocks[0].profile, hosts)).is_foreign:
            check_chains(machines[node.name], [(block.profile, block.topology) for block in blocks])
    except InputError as error:
        return str(error)
    return None


def _possible_move(
    tuner: Tuner, boot: tuple[bool, ...], hurry: bool, machines: Mapping[str, Machine]
) -> Advance | None:
    hosts = [it.vars for it in machines.values()]
    tuner.candidates = [it.model_copy(update={"refusal": None}) if it.refusal else it for it in tuner.candidates]
    while (move := _move(tuner, boot, hurry)) and move.candidate.level and not move.candidate.search.rounds:
        if not (refusal := _refusal(tuner, move.candidate, hosts, machines)):
            break
        tuner.candidates[tuner.candidates.index(move.candidate)] = move.candidate.model_copy(
            update={"refusal": refusal}
        )
    return move


def _progress(tuner: Tuner, clock: Clock, now: float) -> str:
    spent = duration_text(round(now - clock.began)) + (f" of {duration_text(clock.budget_s)}" if clock.budget_s else "")
    if tuner.lineup.ladder:
        return f"[{spent}]"
    states = Counter(it.state for it in tuner.candidates)
    running = len(race.contenders(tuner.candidates, tuner.lineup.rounds))
    counts = {"untried": states["untried"], "in the running": running, "confirmed": states["confirmed"]}
    return f"[{spent}; {listed(f'{count:,} {words}' for words, count in counts.items() if count)}]"


def next_step(folder: Path, machines: Mapping[str, Machine], before: Clock, now: float) -> NextStep:
    """It has no blocks once the search has ended, or the budget has."""
    tuner, clock = Tuner.open(folder), before.at(now)
    boot, left_s = clock.boot or tuner.lineup.whole.profiles[0].boot, clock.left_s(now)
    move = _possible_move(tuner, boot, left_s < _HURRY_SHARE * (clock.budget_s or 0), machines)
    tuner.save()
    if not move:
        return NextStep(clock=clock)
    it = move.candidate
    standing = it.confirmation if move.confirms else it.search
    run, campaign = folder / str(standing.run), tuner.lineup.campaign_of(it.name, it.level, move.rounds)
    due = plan_blocks(campaign, ended_ids(load_run(run)) if (run / "run.json").exists() else ())
    node = node_for(campaign.profiles[0], [each.vars for each in machines.values()])
    reboots = it.boot != boot and not (node.local or node.is_foreign)
    left_s -= reboots * (_USUAL_REBOOT_S if clock.reboot_s is None else clock.reboot_s)

    def up_to(last: int) -> list[Block]:
        return merged([block for block in due if block.trials[0].round <= last])

    first = last = standing.rounds + 1
    while last < move.rounds and clock.scaled(estimate_seconds(up_to(last + 1))) <= min(left_s, _STEP_S):
        last += 1
    planned_s = estimate_seconds(blocks := up_to(last))
    if (spare_s := left_s - clock.scaled(planned_s)) < 0:
        return NextStep(clock=clock)
    tuner.grow(
        run, campaign.model_copy(update={"repetitions": last, "quiet_wait_s": min(campaign.quiet_wait_s, spare_s)})
    )
    rounds = f"rounds {first} to {last}" if last > first else f"round {last}"
    doing = f"confirming on {counted(last, 'fresh round')}" if move.confirms else rounds
    return NextStep(
        run=run,
        blocks=blocks,
        clock=clock.model_copy(update={"stepped": now, "planned_s": planned_s, "boot": it.boot, "reboots": reboots}),
        notice=f"{_progress(tuner, clock, now)} {title(it)}: {doing}",
    )
