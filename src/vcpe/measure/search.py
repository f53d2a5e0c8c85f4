"""The highest rates with no loss (NDR) and with little (PDR), by MLRsearch."""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from MLRsearch import Config, MeasurementResult, MultipleLossRatioSearch, SearchGoal

from vcpe.errors import LabError
from vcpe.measure.validity import ATTEMPTS_MAX, crossed, tester_reasons, unanswered
from vcpe.records.measurement import FoundRate, Measurement, SearchResult, SearchStep
from vcpe.spec.plan import SEARCH_STEPS_MAX, SearchPlan, Traffic

PDR_LOSS = 0.005


def _counts(step: SearchStep) -> bool:
    """Much loss at less than the rate is the device's all the same. The tester's own drops are not in it."""
    return not step.invalid_reasons or (step.loss_ratio or 0) > PDR_LOSS


@dataclass
class _Measurer:
    """MLRsearch is told that a rate which the tester cannot keep has failed, and so looks below it."""

    measure_once: Callable[[Traffic], Measurement]
    traffic: Traffic
    steps: list[SearchStep] = field(default_factory=list)
    seen: list[Measurement] = field(default_factory=list)

    def _step(self, pps: float) -> SearchStep:
        if len(self.steps) == SEARCH_STEPS_MAX:
            raise LabError(f"The search has not settled after {SEARCH_STEPS_MAX} steps. Give it a greater width.")
        seen = self.measure_once(self.traffic.at(pps))
        if faults := crossed(seen) or unanswered(seen):
            raise LabError(f"The search stopped at {pps:,.0f} pps: {faults[0]}.")
        offered = [stream.offered(self.traffic.duration_s) for stream in seen.streams]
        self.steps.append(
            SearchStep(
                pps=pps,
                sent=sum(sent for sent, _ in offered),
                lost=sum(lost for _, lost in offered),
                loss_ratio=max(lost / max(1, sent) for sent, lost in offered),
                invalid_reasons=tuple(tester_reasons(seen)),
            )
        )
        self.seen.append(seen)
        return self.steps[-1]

    def measure(self, intended_duration: float, intended_load: float) -> Any:
        """By the direction that lost most, in any attempt."""
        worst = 0.0
        for _ in range(ATTEMPTS_MAX):
            step = self._step(float(intended_load))
            worst, sent = max(worst, step.loss_ratio or 0), max(step.sent, 1)
            if _counts(step):
                return MeasurementResult(intended_duration, intended_load, sent, math.ceil(round(worst * sent, 6)))
        return MeasurementResult(intended_duration, intended_load, offered_count=1, loss_count=1)

    def found(self, goal: Any, bounds: Any) -> FoundRate:
        lower, upper = bounds.relevant_lower_bound, bounds.relevant_upper_bound
        above = [step for step in self.steps if upper and step.pps == float(upper)]
        lost = any((step.loss_ratio or 0) > goal.loss_ratio for step in above) and any(map(_counts, above))
        # What was really sent, which is less than the rate by the slots that were skipped.
        rates = [
            step.sent / len(self.traffic.streams) / self.traffic.duration_s
            for step in self.steps
            if lower and step.pps == float(lower) and not step.invalid_reasons
        ]
        return FoundRate(
            pps=statistics.fmean(rates) if rates else None, limit="device" if lost else "tester" if above else "max"
        )


def search(measure_once: Callable[[Traffic], Measurement], traffic: Traffic, plan: SearchPlan) -> Measurement:
    """`traffic` is at the highest rate to try. The result's streams are those of the last step."""
    goals = [
        SearchGoal(
            loss_ratio=loss,
            exceed_ratio=0.5,
            relative_width=plan.width,
            initial_trial_duration=traffic.duration_s,
            final_trial_duration=traffic.duration_s,
            duration_sum=plan.trials * traffic.duration_s,
            preceding_targets=1,
            fail_fast=False,
        )
        for loss in (0.0, PDR_LOSS)
    ]
    config = Config(goals=goals, min_load=0.5, max_load=traffic.streams[0].pps, warmup_duration=None)
    config.min_load, config.search_duration_max = plan.min_pps, float("inf")
    measurer = _Measurer(measure_once, traffic)
    bounds = MultipleLossRatioSearch(config=config).search(measurer=measurer, debug=lambda _: None)
    ndr, pdr = (measurer.found(goal, bounds[goal]) for goal in goals)
    return measurer.seen[-1].model_copy(update={"search": SearchResult(ndr=ndr, pdr=pdr, steps=tuple(measurer.steps))})
