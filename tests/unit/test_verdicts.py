"""Runs whose device failed must not come out green, and sound ones must."""

import json
from xml.etree import ElementTree

import pytest

from support.captures import START_NS, pcap, udp
from support.cli import call
from support.samples import beside_load, both_ways, dead, distribution, measurement, port, steady, stored_run, stream
from vcpe.analysis.findings import judge_findings
from vcpe.analysis.summary import summarise
from vcpe.analysis.two_runs import as_accepted, compare_runs
from vcpe.errors import InputError
from vcpe.report.checks import state_text

MS = 1_000_000
POINTING = "undecided, pointing to failure"
LOSS = {"metric": "loss", "max": "0.1 %"}
P50, P99, MAX, MEAN = ({"metric": f"latency_{name}", "max": "1 ms"} for name in ("p50", "p99", "max", "mean"))
RATIO, P99_RATIO, MAX_RATIO = ({"metric": f"latency_{name}", "max_ratio": 0.5} for name in ("mean", "p99", "max"))
GOOD = steady(40_000)
FROZEN = steady(40_000, skipped=20)
MUTE = measurement(
    *(stream(it, slots=0, sent=0, latency=None) for it in ("upstream", "downstream")), port(resolved=False)
)


def run_of(folder, tuned, *gates, baseline=(), **keys):
    """Each side lists its rounds: a measurement, or several attempts."""

    def attempts(trial):
        given = tuned if trial.profile == "tuned" else baseline or [steady(200_000 + n) for n in range(len(tuned))]
        return given[trial.round - 1] if isinstance(given[trial.round - 1], list) else [given[trial.round - 1]]

    own = [gate | {"profiles": "tuned"} for gate in gates]
    return stored_run(folder, attempts, gates=own or None, repetitions=len(tuned), **keys)


def stalled(delay_ns, frames, gap_ns):
    """An invalid attempt in which the tester once sent nothing for a while."""
    gaps = distribution([MS] * 900 + [gap_ns])
    return both_ways([40_000] * 900 + [delay_ns] * frames, skipped=20, send_gap=gaps)


CASES = {
    "a sound run": ([GOOD] * 4, (LOSS, P99, MAX, RATIO, MAX_RATIO), ["passed"] * 5),
    "a harmless retry": ([[FROZEN, GOOD], GOOD, GOOD], (LOSS, MAX, P99_RATIO), ["passed"] * 3),
    "dead in most rounds": ([GOOD] * 3 + [dead()] * 5, (LOSS, P50, RATIO), ["failed"] * 3),
    "dead in every round": ([dead()] * 3, (LOSS, P50, P99, RATIO), ["failed"] * 4),
    "a gateway that fell mute": ([[MUTE, GOOD], GOOD, GOOD], (LOSS, P99), ["failed"] * 2),
    "loss in a discarded attempt": (
        [[steady(1, skipped=11, lost=9), GOOD], GOOD, GOOD],
        (LOSS, P99),
        ["failed", "passed"],
    ),
    "loss that clean retries would dilute": ([[FROZEN, FROZEN, steady(1, lost=2)]] * 3, (LOSS,), ["failed"]),
    "the tester's own drops": (
        [[measurement(stream("upstream", received=900), wan=port(dropped=100)), GOOD]] * 3,
        (LOSS,),
        ["passed"],
    ),
    "loss in the smaller direction": (
        [measurement(stream("upstream", sent=400, lost=1), stream("downstream", sent=40_000))] * 3,
        (LOSS,),
        ["failed"],
    ),
    "heavy loss": ([steady(40_000, lost=900)] * 3, (P50, P99, MEAN, RATIO), ["failed"] * 4),
    "loss beyond the median": ([steady(40_000, lost=50)] * 3, (P50, P99), ["passed", "failed"]),
    "half of the rounds invalid": ([GOOD, GOOD, [FROZEN] * 3, []], (LOSS, P99), [POINTING] * 2),
    "no trial": ([[]] * 3, (LOSS, P99, RATIO), [POINTING] * 3),
    "a delay in a discarded attempt": (
        [[steady(400 * MS, skipped=11), GOOD], GOOD, GOOD],
        (MAX, P50, MAX_RATIO),
        [POINTING] * 3,
    ),
    "a delay that the tester caused": ([[stalled(30 * MS, 1, 31 * MS), GOOD], GOOD, GOOD], (MAX,), ["passed"]),
    "more late frames than the tester stalled": (
        [[stalled(30 * MS, 5, 31 * MS), GOOD], GOOD, GOOD],
        (MAX,),
        [POINTING],
    ),
    "a later frame than the tester stalled": ([[stalled(30 * MS, 1, 9 * MS), GOOD], GOOD, GOOD], (MAX,), [POINTING]),
    "a delay that the clock caused": (
        [[measurement(stream("upstream", [9 * MS]), clock_step_ns=9 * MS), GOOD], GOOD, GOOD],
        (MAX,),
        ["passed"],
    ),
    "late only from the due time": ([steady(40_000, due_latency=distribution([5 * MS]))] * 3, (P99,), ["undecided"]),
    "late only on a busy machine": ([beside_load(steady(5 * MS)), GOOD, GOOD, GOOD], (MAX, MAX_RATIO), [POINTING] * 2),
    "late on a quiet machine too": ([beside_load(steady(5 * MS)), steady(2 * MS), GOOD], (MAX,), ["failed"]),
    "a ratio of busy trials": ([beside_load(steady(5 * MS))] * 3, (RATIO,), [POINTING]),
    "a good ratio of busy trials": ([beside_load(GOOD)] * 3, (RATIO,), ["undecided"]),
    "too few frames": (
        [both_ways([40_000], sent=300)] * 3,
        (LOSS, P99, P50, P99_RATIO),
        ["undecided", "undecided", "passed", "undecided"],
    ),
    "too few frames, and too late": ([both_ways([2 * MS], sent=300, lost=1)] * 3, (LOSS, P99), ["failed"] * 2),
    "retries and a bad tail": ([[FROZEN, steady(20 * MS)]] * 3, (P99_RATIO,), ["failed"]),
    "retries and a good tail": ([[FROZEN, GOOD]] * 3, (P99_RATIO, RATIO), ["undecided", "passed"]),
    "retries that were slow": ([[steady(9 * MS, skipped=20), GOOD]] * 3, (RATIO,), [POINTING]),
    "a noisy slowdown": ([steady(n * 40_000) for n in (3, 10, 40)], (RATIO,), [POINTING]),
    "a noisy gain": ([steady(n * 10_000) for n in (1, 4, 16)], (RATIO,), ["undecided"]),
    "one stall": ([steady(4_000)] * 19 + [steady(50 * MS)], (MAX_RATIO,), [POINTING]),
}


@pytest.mark.parametrize("name", CASES)
def test_each_kind_of_run_gets_its_answer(tmp_path, name):
    tuned, gates, expected = CASES[name]
    assert [state_text(check) for check in summarise(run_of(tmp_path, tuned, *gates)).gates] == expected


@pytest.mark.parametrize(
    ("name", "codes", "tag"),
    [
        ("a sound run", (0, 0), None),
        ("a noisy gain", (0, 4), "skipped"),
        ("a noisy slowdown", (4, 4), "failure"),
        ("retries and a bad tail", (1, 1), "failure"),
    ],
)
def test_the_exit_code_with_and_without_strict_and_junit(tmp_path, name, codes, tag):
    run = run_of(tmp_path, CASES[name][0], *CASES[name][1])
    assert tuple(call("report", run.path, *option).returncode for option in ([], ["--strict"])) == codes
    gates = ElementTree.parse(run.path / "junit.xml").findall("testsuite")[1]
    assert {each.tag for test in gates for each in test} == ({tag} if tag else set())


def test_a_captures_own_pause_excuses_no_late_frame(tmp_path):
    (tmp_path / "call.pcap").write_bytes(pcap([(START_NS + n * MS, udp(bytes(54))) for n in range(50)]))
    run = run_of(tmp_path, CASES["a delay that the tester caused"][0], MAX, frames="call.pcap")
    assert [state_text(check) for check in summarise(run).gates] == [POINTING]


def test_an_undecided_check_says_how_many_frames_it_needs(tmp_path):
    checks = summarise(run_of(tmp_path, [both_ways([40_000], sent=300)] * 3, LOSS, P99)).gates
    assert [check.reason for check in checks] == [
        f"it needs {count} frames of each stream, and has 900" for count in ("3,000", "1,000")
    ]


def test_what_was_discarded_and_each_streams_loss_are_in_the_summary(tmp_path):
    bad = measurement(stream("upstream", [7 * MS], skipped=11, sent=989, lost=300))
    cell = summarise(run_of(tmp_path, [[bad, steady(40_000, lost=2)]])).cells[1]
    assert cell.discarded.plain() == {"attempts": 1, "sent": 1989, "lost": 300, "latency_max_us": 7000}
    assert (cell.lost, cell.lost_in_all, cell.voice.y1541_class_0) == (2, 302, False)
    assert [(it.direction, it.lost, it.discarded.lost, it.loss_percent) for it in cell.streams] == [
        ("upstream", 2, 300, pytest.approx(100 * 302 / 1989)),
        ("downstream", 0, 0, 0),
    ]


def verdicts(run):
    return {it.metric: (it.verdict, *it.labels) for it in summarise(run).comparisons}


def test_a_side_that_lost_heavily_is_not_better_and_no_finding_holds(tmp_path):
    run = run_of(tmp_path, [steady(40_000, lost=900)] * 3)
    assert verdicts(run)["latency_mean"] == ("inconclusive", "overloaded")
    assert "held" not in {it.outcome for it in judge_findings(run.record.campaign, summarise(run))}
    earlier = run_of(tmp_path / "earlier", [steady(90_000 + n) for n in range(3)])
    assert "better" not in {it.verdict for it in compare_runs(earlier, run).comparisons}


def test_a_maximum_has_no_winner_where_the_largest_value_disagrees_with_the_typical_one(tmp_path):
    run = run_of(tmp_path, [steady(4_000)] * 19 + [steady(50 * MS)])
    assert verdicts(run)["latency_max"] == ("inconclusive", "conflicting")
    assert "Its worst frame was later: 50,000 µs against 200 µs." in call("report", run.path).stdout


def test_busy_rounds_are_left_out_while_enough_others_remain_and_labelled_when_not(tmp_path):
    slow = beside_load(steady(2 * MS))
    assert verdicts(run_of(tmp_path / "few", [GOOD, GOOD, GOOD, slow]))["latency_mean"] == ("better",)
    assert verdicts(run_of(tmp_path / "mild", [beside_load(steady(2 * MS), 10)] * 4))["latency_mean"] == ("worse",)
    run = run_of(tmp_path / "many", [slow] * 4)
    assert verdicts(run)["latency_mean"] == ("inconclusive", "busy")
    summary = summarise(run)
    assert summary.cells[1].other_load_percent == 50
    assert (
        "The machine was busy. Other load took up to 50 % of the datapath's CPUs in 4 attempts: make."
        in summary.caveats
    )


def test_a_busy_run_cannot_be_accepted(tmp_path):
    run = run_of(tmp_path, [beside_load(GOOD)] * 3, baseline=[beside_load(GOOD)] * 3)
    with pytest.raises(InputError, match="3 valid rounds on a quiet machine"):
        as_accepted(run)


def edit(path, change):
    found = json.loads(path.read_bytes())
    change(found)
    path.write_text(json.dumps(found))


def test_on_a_server_other_load_excuses_nothing(tmp_path):
    run = run_of(tmp_path, [beside_load(steady(2 * MS))] * 3, MAX, RATIO)
    for path in run.path.glob("trials/*"):
        edit(path, lambda it: it["audit"].update(local=False))
    done = call("report", run.path)
    assert (done.returncode, done.stderr.count("Failed"), "part of the device" in done.stdout) == (1, 2, True)


def second_valid_attempt(folder):
    (folder / "trials/00001-2.json").write_bytes((folder / "trials/00001-1.json").read_bytes())
    edit(folder / "trials/00001-2.json", lambda it: it.update(attempt=2))


def in_file(name, change):
    return lambda folder: edit(folder / name, change)


FIRST = "trials/00001-1.json"


@pytest.mark.parametrize(
    ("change", "code", "words"),
    [
        (second_valid_attempt, 4, "trials/00001-2.json (its trial has a valid attempt already)"),
        (in_file(FIRST, lambda it: it["streams"][0].update(lost=-5)), 4, "streams.0.lost: input should be greater"),
        (
            in_file(FIRST, lambda it: it["streams"][0].update(received=5)),
            4,
            "upstream sent 1,000, received 5 and lost 0",
        ),
        (in_file(FIRST, lambda it: it.update(round=9)), 4, "in round 9, and the plan has single/256/tuned in round 1"),
        (in_file("run.json", lambda it: it["campaign"]["profiles"][1].update(name="fast")), 4, "plan has single/256/"),
        (in_file("run.json", lambda it: it["campaign"].update(repetitions=3)), 0, "(the plan has no such trial)"),
        (in_file("run.json", lambda it: it["campaign"]["gates"][0].update(frames=[])), 4, "The gates cover no cell."),
        (in_file("run.json", lambda it: it["campaign"].update(profiles=[])), 2, "its campaign has no profiles"),
    ],
)
def test_what_contradicts_the_plan_is_named_and_passes_no_gate(tmp_path, change, code, words):
    run = run_of(tmp_path, [GOOD] * 4, LOSS)
    change(run.path)
    done = call("report", run.path)
    assert (done.returncode, words in done.stdout + done.stderr) == (code, True), done.stdout
