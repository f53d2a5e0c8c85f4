"""Judging a campaign's gates. Each is one check for each cell that it covers. docs/gates.md has the rules."""

import itertools
import math
import statistics
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from vcpe.analysis.answers import Check, Doubt, gaps, thinness
from vcpe.analysis.estimates import ALPHA, Estimate, exp, holm
from vcpe.analysis.evidence import Evidence
from vcpe.analysis.limits import heavy_loss_text, judge_limit
from vcpe.analysis.rounds import Side
from vcpe.analysis.voice import BUDGETS
from vcpe.campaign.campaign import Campaign
from vcpe.campaign.gates import ROUNDS_FOR_INTERVAL, Gate
from vcpe.campaign.plan import Key
from vcpe.store.records import Accepted, CellRounds
from vcpe.text import significant


@dataclass(frozen=True)
class _Ratio:
    """A check that waits for the others, since a run's ratios are tested together."""

    check: Check
    logs: Estimate
    against_pass: list[Doubt]
    against_failure: list[Doubt]

    def judged(self, p: float, tests: int) -> Check:
        limit, ratio = math.log(self.check.limit), exp(self.logs.mean)
        low, high = map(exp, self.logs.interval or ())
        reach = exp(limit + (self.logs.detectable(ALPHA / tests) or 0))
        check = self.check.but(value=ratio, low=low, high=high, p=p, detectable=reach)
        if p <= ALPHA and not self.against_failure:
            return check.but(state="failed")
        is_over = self.logs.mean > limit + 1e-12
        doubts = [Doubt(it.reason, is_over) for it in self.against_failure if is_over] + self.against_pass
        if not self.logs.is_below(limit):
            doubts.append(Doubt("its rounds vary too much to tell", is_over, needs_rounds=True))
        return check.passed_unless(doubts)


def _hidden(check: Check, side: Side, reference: Side, theirs_us: tuple[float, ...]) -> Iterator[Doubt]:
    """What the valid rounds of the judged profile do not show."""
    metric, typical_us = check.metric, statistics.geometric_mean(theirs_us)
    if side.hides_tail(reference, metric):
        yield Doubt("its retries hide its worst delays")
    if largest_us := side.largest_us(metric):
        seen_us = max(largest_us, side.evidence.discarded_figure_us(metric, check.limit * max(theirs_us)) or 0)
        if seen_us > check.limit * max(theirs_us):
            yield Doubt(f"its largest value was {significant(seen_us / max(theirs_us))} times as high", True)
    elif side.was_retried_more(reference) and (
        us := side.evidence.discarded_figure_us(metric, check.limit * typical_us)
    ):
        yield Doubt(f"an attempt that was set aside had {significant(us)} µs", points_to_failure=True)


def _ratio(check: Check, side: Side, reference: Side | CellRounds, looks: int) -> Check | _Ratio:
    metric, cell = check.metric, side.evidence
    lossy = [stream for stream in cell.streams if stream.lost_heavily]
    for stream in (it for it in lossy if it.figure_us(metric) == it.quiet.figure_us(metric) == math.inf):
        return check.but(state="failed", stream=stream.label, reason=heavy_loss_text(stream))
    if isinstance(reference, Side):
        found, other, theirs_us = side.over(reference, metric), reference, reference.values(metric, busy_too=True)
    else:
        found, other, theirs_us = side.since(reference, metric), Side({}), reference.samples_us(metric)
    if found is None or found.logs.error is None:
        reason = f"it has fewer than {ROUNDS_FOR_INTERVAL} valid rounds"
        return check.passed_unless([Doubt(reason, points_to_failure=True, needs_rounds=found is not None)])
    busy = [Doubt("it rests on trials on a busy machine")] * found.is_busy
    against_pass = [*busy, *(Doubt(heavy_loss_text(stream), points_to_failure=True) for stream in lossy)]
    against_pass += [*gaps(cell), *_hidden(check, side, other, theirs_us), *thinness(cell, metric)]
    against_failure = busy + [Doubt("the reference lost too many frames")] * other.evidence.lost_heavily
    return _Ratio(check, found.logs.looked_at(looks), against_pass, against_failure)


def _measure(
    check: Check, campaign: Campaign, sides: Mapping[Key, Side], accepted: Mapping[Key, CellRounds] | None
) -> Check | _Ratio:
    key, untried = check.key, Side({}, Evidence(planned_rounds=campaign.repetitions))
    if check.profile not in (profile.name for profile in campaign.profiles):
        if check.profile.removeprefix("without ") in campaign.knobs_left_out:
            return check.but(state="skipped", reason="the ablation leaves that profile out on this inventory")
        return check.passed_unless([Doubt("the campaign has no such profile", points_to_failure=True)])
    side, looks = sides.get(key, untried), len(campaign.looks)
    if check.kind == "max":
        return judge_limit(check, side.evidence)
    if check.kind == "max_ratio":
        return _ratio(check, side, sides.get((*key[:2], campaign.profiles[0].name), untried), looks)
    if accepted is None:
        return check.but(state="skipped", reason="no run is accepted yet")
    if key not in accepted or len(accepted[key].samples_us(check.metric)) < ROUNDS_FOR_INTERVAL:
        lacks = Doubt("the accepted run lacks this cell, or its rounds; accept a newer run", points_to_failure=True)
        return check.passed_unless([lacks])
    return _ratio(check, side, accepted[key], looks)


def _checks(campaign: Campaign, number: int, gate: Gate) -> Iterator[Check]:
    cases = [case for case in campaign.cases if case.frame.name in gate.frames and not case.searches]
    planned = [profile.name for profile in campaign.profiles if profile.name in gate.profiles]
    for topology, case, profile in itertools.product(gate.topologies, cases, dict.fromkeys([*planned, *gate.profiles])):
        cell = {"profile": profile, "topology": topology, "frame": case.frame.name, "factors": case.factors}
        yield Check.model_validate({"gate": number, **dict(gate), **cell})


def judge_gates(campaign: Campaign, sides: Mapping[Key, Side], accepted: Accepted | None) -> list[Check]:
    earlier = {cell.key: cell for cell in accepted.cells} if accepted else None
    checks = [check for number, gate in enumerate(campaign.gates, 1) for check in _checks(campaign, number, gate)]
    measured = [_measure(check, campaign, sides, earlier) for check in checks]
    ratios = [it for it in measured if isinstance(it, _Ratio)]
    adjusted = iter(holm([it.logs.p_above(math.log(it.check.limit)) for it in ratios]))
    return [it.judged(next(adjusted), len(ratios)) if isinstance(it, _Ratio) else it for it in measured]


def judge_budgets(cell: CellRounds, evidence: Evidence) -> Iterator[Check]:
    """The voice budgets, by the rules of a gate."""
    for metric, (limit, _) in BUDGETS.items():
        place = cell.model_dump(include={"profile", "topology", "frame", "factors"})
        yield judge_limit(Check(gate=0, metric=metric, kind="max", limit=limit, **place), evidence)
