"""Making the device worse never improves a gate's answer."""

import dataclasses
import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.samples import beside_load, distribution, measurement, soak_of, steady, stored_run, stream
from vcpe.analysis.gates import judge_gates
from vcpe.analysis.summary import find_sides
from vcpe.analysis.two_runs import as_accepted
from vcpe.measure.validity import invalid_reasons
from vcpe.spec.metrics import TIMES

ROUNDS, FRAMES = 4, 400
METRICS = [it.name for it in TIMES if it.source in ("latency", "jitter")]
LATENCY = [{"metric": metric, "max": "300 us"} for metric in METRICS if metric.startswith("latency")]
LOSS = [{"metric": "loss", "max": limit} for limit in ("0 %", "0.3 %", "5 %")]
LOSS += [{"metric": "availability", "min": "99.9 %"}, {"metric": "mos", "min": 4.2}]
RATIOS = [{"metric": it} | limit for it in METRICS for limit in ({"max_ratio": 1}, {"max_slowdown": "100 %"})]
JITTER = [{"metric": metric, "max": "100 us"} for metric in METRICS if metric.startswith("jitter")]


@dataclasses.dataclass(frozen=True)
class Frames:
    """One attempt, or one interval: most frames take the usual time, and a few are late."""

    usual_us: int
    late_us: int
    late: int
    lost: int
    skipped: int
    stall_us: int
    busy: bool

    def measured(self, factor):
        delays = [round(1000 * factor * self.usual_us)] * (FRAMES - self.late)
        delays = [*delays, *[round(1000 * factor * (self.usual_us + self.late_us))] * self.late][self.lost :]
        timed = {
            "latency": distribution(delays) if delays else None,
            "due_latency": distribution([delay + 1000 * self.stall_us for delay in delays]) if delays else None,
            "jitter": distribution([delay // 3 for delay in delays]) if delays else None,
            "send_gap": distribution([10**6] * 9 + [10**6 + 1000 * self.stall_us]),
        }
        counts = {"sent": FRAMES, "lost": FRAMES - len(delays), "skipped": self.skipped}
        return measurement(stream("upstream", **counts, **timed), stream("downstream", [round(20_000 * factor)]))


def mostly(usual, rare):
    return st.sampled_from([usual] * 3 + rare)


FRAMES_OF = st.builds(
    Frames,
    usual_us=st.integers(20, 120) | st.integers(20, 400),
    late_us=mostly(50, [500, 5000]),
    late=mostly(0, [1, 1, 9]),
    lost=mostly(0, [0, 0, 0, 0, 0, 1, 9, FRAMES]),
    skipped=mostly(0, [50]),
    stall_us=mostly(0, [0, 5000]),
    busy=mostly(False, [False, True]),
)
# Each round is one part or more, which are its attempts or a soak's intervals.
RUNS = st.lists(st.lists(FRAMES_OF, min_size=1, max_size=3), min_size=ROUNDS, max_size=ROUNDS)


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    def attempts(trial):
        return [steady((200_000 if trial.profile == "baseline" else 60_000) + 3000 * trial.round)]

    gates = [gate | {"profiles": "tuned"} for gate in (*LATENCY, *LOSS, *RATIOS, *JITTER)]
    run = stored_run(tmp_path_factory.mktemp("run"), attempts, repetitions=ROUNDS, gates=gates)
    accepted, load = as_accepted(run), beside_load(None)[1].other_load

    def judge(rounds, is_soak, factor=1):
        trials = [trial for trial in run.trials if trial.profile == "baseline"]
        for planned, parts in zip((it for it in run.trials if it.profile == "tuned"), rounds, strict=True):
            each = [(part.measured(factor), part.busy) for part in parts]
            for seen, busy in [(soak_of(*(it for it, _ in each)), parts[0].busy)] if is_soak else each:
                reasons = tuple(invalid_reasons(seen))
                changes = {"valid": not reasons, "invalid_reasons": reasons, "other_load": load if busy else None}
                trials.append(planned.model_copy(update=dict(seen) | changes))
                if not reasons:
                    break
        sides = find_sides(dataclasses.replace(run, trials=tuple(trials)))
        return [check.severity for check in judge_gates(run.record.campaign, sides, accepted)]

    return judge


def changed(rounds, picks, change):
    flags = itertools.cycle(picks)
    return [[change(part) if next(flags) else part for part in parts] for parts in rounds]


def assert_no_better(later, earlier):
    assert [(a, b) for a, b in zip(earlier, later, strict=True) if b < a] == []


PICKS = st.lists(st.booleans(), min_size=1, max_size=7)
MORE = st.sampled_from([0, 1, 9, 300, 6000])


@settings(max_examples=120)
@given(RUNS, st.booleans(), PICKS, MORE, MORE, st.integers(0, 9))
def test_delaying_frames_never_improves_an_absolute_latency_gate(answers, rounds, is_soak, picks, usual, late, count):
    def delay(part):
        return dataclasses.replace(
            part, usual_us=part.usual_us + usual, late_us=part.late_us + late, late=part.late + count
        )

    assert_no_better(*(answers(it, is_soak)[: len(LATENCY)] for it in (changed(rounds, picks, delay), rounds)))


@settings(max_examples=120)
@given(RUNS, st.booleans(), PICKS, MORE)
def test_losing_frames_never_improves_a_loss_gate(answers, rounds, is_soak, picks, more):
    lossier = changed(rounds, picks, lambda part: dataclasses.replace(part, lost=part.lost + more))
    assert_no_better(*(answers(it, is_soak)[len(LATENCY) :][: len(LOSS)] for it in (lossier, rounds)))


@settings(max_examples=120)
@given(RUNS, st.booleans(), st.sampled_from([1.05, 1.5, 2, 10, 1000]))
def test_slowing_the_judged_profile_by_one_factor_never_improves_any_gate(answers, rounds, is_soak, factor):
    assert_no_better(answers(rounds, is_soak, factor), answers(rounds, is_soak))
