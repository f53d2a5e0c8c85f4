"""Judging a campaign's gates. Each is one check for each cell that it covers. docs/gates.md has the rules."""

import itertools
import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from vcpe.analysis.answers import Check, Doubt, gaps, thinness
from vcpe.analysis.discarded import discarded_figure
from vcpe.analysis.estimates import ALPHA, Estimate, exp, holm
from vcpe.analysis.evidence import Evidence
from vcpe.analysis.figures import judged_figure
from vcpe.analysis.limits import heavy_loss_text, judge_limit
from vcpe.analysis.rounds import Side
from vcpe.analysis.voice import BUDGETS
from vcpe.records.run import Accepted, AcceptedCell, CellRounds
from vcpe.spec.campaign import Campaign, Case
from vcpe.spec.gates import ROUNDS_FOR_INTERVAL, TO_REFERENCE, Gate, StreamChoice
from vcpe.spec.metrics import METRICS
from vcpe.spec.plan import Key
from vcpe.text import counted, significant

Earlier = Mapping[tuple[Key, StreamChoice], AcceptedCell]


@dataclass(frozen=True)
class _Ratio:
    """A check that waits for the others, since a run's ratios are tested together."""

    check: Check
    logs: Estimate
    against_pass: list[Doubt]
    against_failure: list[Doubt]

    @property
    def excess(self) -> Estimate:
        """How far beyond its limit the ratio lies, in logarithms."""
        return replace(self.logs, mean=self.check.sign * (self.logs.mean - math.log(self.check.limit)))

    def judged(self, p: float, tests: int) -> Check:
        low, high = map(exp, self.logs.interval or ())
        reach = exp(math.log(self.check.limit) + self.check.sign * (self.logs.detectable(ALPHA / tests) or 0))
        check = self.check.but(value=exp(self.logs.mean), low=low, high=high, p=p, detectable=reach)
        if p <= ALPHA and not self.against_failure:
            return check.but(state="failed")
        is_over = self.excess.mean > 1e-12
        doubts = [Doubt(it.reason, is_over) for it in self.against_failure if is_over] + self.against_pass
        if not self.excess.is_below(0):
            doubts.append(Doubt("its rounds vary too much to tell", is_over, needs_rounds=True))
        return check.passed_unless(doubts)


def _hidden(check: Check, side: Side, reference: Side, theirs: Sequence[float]) -> Iterator[Doubt]:
    """What the valid rounds of the judged profile do not show."""
    metric, sizes = check.measure, [abs(value) for value in theirs]
    if side.collapsed(metric):
        yield Doubt(f"its {metric.title} was 0 in a round", points_to_failure=True)
    if reference.is_understated(metric):
        yield Doubt("the reference's search was not limited by its device")
    if side.hides_tail(reference, metric):
        yield Doubt("its retries hide its worst delays")
    if largest := side.largest(metric):
        seen = max(largest, discarded_figure(side.evidence, metric, check.limit * max(sizes)) or 0)
        if seen > check.limit * max(sizes):
            yield Doubt(f"its largest value was {significant(seen / max(sizes))} times as high", True)
    elif side.was_retried_more(reference) and (
        aside := discarded_figure(side.evidence, metric, check.limit * statistics.geometric_mean(sizes))
    ):
        yield Doubt(f"an attempt that was set aside had {metric.text(aside)}", points_to_failure=True)


def _ratio(check: Check, side: Side, reference: Side | Sequence[float], looks: int) -> Check | _Ratio:
    """The reference is a profile of this run, or the accepted run's samples."""
    metric, cell = check.measure, side.evidence
    lossy = [stream for stream in cell.streams if stream.lost_heavily]
    for stream in (it for it in lossy if all(math.isinf(judged_figure(own, metric) or 0) for own in (it, it.quiet))):
        return check.but(state="failed", stream=stream.label, reason=heavy_loss_text(stream))
    if isinstance(reference, Side):
        found, other, theirs = side.over(reference, metric), reference, reference.values(metric, busy_too=True)
    else:
        found, other, theirs = side.since(reference, metric), Side({}), tuple(reference)
    if found is None or found.logs.error is None:
        reason = f"it has fewer than {ROUNDS_FOR_INTERVAL} valid rounds" + " above 0" * side.collapsed(metric)
        return check.passed_unless([Doubt(reason, points_to_failure=True, needs_rounds=found is not None)])
    busy = [Doubt("it rests on trials on a busy machine")] * found.is_busy
    against_pass = [*busy, *(Doubt(heavy_loss_text(stream), points_to_failure=True) for stream in lossy)]
    against_pass += [*gaps(cell), *_hidden(check, side, other, theirs), *thinness(cell, metric)]
    against_failure = busy + [Doubt("the reference lost too many frames")] * other.evidence.lost_heavily
    against_failure += [Doubt("its search was not limited by the device")] * side.is_understated(metric)
    return _Ratio(check, found.logs.looked_at(looks), against_pass, against_failure)


def _fail_if_crossed(check: Check, cell: Evidence) -> Check | None:
    frames = sum(trial.crossed for trial in cell.attempts)
    return check.but(state="failed", reason=f"{counted(frames, 'frame')} crossed between tenants") if frames else None


def _measure(check: Check, campaign: Campaign, sides: Mapping[Key, Side], accepted: Earlier | None) -> Check | _Ratio:
    key, untried = check.key, Side({}, Evidence(planned_rounds=campaign.repetitions))
    if check.profile not in (profile.name for profile in campaign.profiles):
        if check.profile.removeprefix("without ") in campaign.knobs_left_out:
            return check.but(state="skipped", reason="the ablation leaves that profile out on this inventory")
        return check.passed_unless([Doubt("the campaign has no such profile", points_to_failure=True)])
    side, looks = sides.get(key, untried), len(campaign.looks)
    if failed := _fail_if_crossed(check, side.evidence):
        return failed
    if check.is_absolute:
        return judge_limit(check, side.evidence.of_only(check.choice))
    if check.kind in TO_REFERENCE:
        reference = sides.get((*key[:2], campaign.profiles[0].name), untried)
        return _ratio(check, side.of_only(check.choice), reference.of_only(check.choice), looks)
    if accepted is None:
        return check.but(state="skipped", reason="no run is accepted yet")
    earlier = accepted.get((key, check.choice))
    if earlier is None or len(earlier.samples(check.metric)) < ROUNDS_FOR_INTERVAL:
        lacks = Doubt("the accepted run lacks this cell, or its rounds; accept a newer run", points_to_failure=True)
        return check.passed_unless([lacks])
    return _ratio(check, side.of_only(check.choice), earlier.samples(check.metric), looks)


def _covers(gate: Gate, case: Case) -> bool:
    chosen = all(case.factors.get(factor) in levels for factor, levels in gate.factors.items())
    return chosen and case.frame.name in gate.frames and case.searches == (METRICS[gate.metric].unit == "pps")


def _checks(campaign: Campaign, number: int, gate: Gate) -> Iterator[Check]:
    cases = [case for case in campaign.cases if _covers(gate, case)]
    planned = [profile.name for profile in campaign.profiles if profile.name in gate.profiles]
    for topology, case, profile in itertools.product(gate.topologies, cases, dict.fromkeys([*planned, *gate.profiles])):
        cell = {"profile": profile, "topology": topology, "frame": case.frame.name, "factors": case.factors}
        yield Check.model_validate({"gate": number, **dict(gate), **cell, "limit": gate.limit_for(case.frame)})


def judge_gates(campaign: Campaign, sides: Mapping[Key, Side], accepted: Accepted | None) -> list[Check]:
    earlier = {(cell.key, cell.choice): cell for cell in accepted.cells} if accepted else None
    checks = [check for number, gate in enumerate(campaign.gates, 1) for check in _checks(campaign, number, gate)]
    measured = [_measure(check, campaign, sides, earlier) for check in checks]
    ratios = [it for it in measured if isinstance(it, _Ratio)]
    adjusted = iter(holm([it.excess.p_above(0) for it in ratios]))
    return [it.judged(next(adjusted), len(ratios)) if isinstance(it, _Ratio) else it for it in measured]


def judge_budgets(cell: CellRounds, evidence: Evidence) -> Iterator[Check]:
    """The voice budgets, by the rules of a gate."""
    for metric, (limit, _) in BUDGETS.items():
        place = cell.model_dump(include={"profile", "topology", "frame", "factors"})
        check = Check(gate=0, metric=metric, kind="max", limit=limit, **place)
        yield _fail_if_crossed(check, evidence) or judge_limit(check, evidence.calls)
