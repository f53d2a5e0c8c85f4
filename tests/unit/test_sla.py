"""An SLA in an operator's terms: every metric, either kind of limit, and the cells and streams that a gate selects."""

import csv
import io
import json

import pytest
import yaml

from support.cli import call, output
from support.samples import (
    CAMPAIGN,
    beside_load,
    campaign_file,
    dated,
    dead,
    distribution,
    measurement,
    soak_of,
    stored_run,
    stream,
)
from vcpe.analysis.accepted import open_accepted
from vcpe.analysis.further import further_blocks
from vcpe.analysis.summary import summarise
from vcpe.analysis.two_runs import compare_runs
from vcpe.errors import InputError
from vcpe.records.measurement import FoundRate, Outage, RtpJitter, SearchResult
from vcpe.report.checks import state_text
from vcpe.resources import find_campaign
from vcpe.spec.loader import load_campaign
from vcpe.spec.metrics import METRICS

MS, FRAMES = 1_000_000, 100_000
POINTING = "undecided, pointing to failure"
SLA = dict.fromkeys(CAMPAIGN) | yaml.safe_load(find_campaign("sla").read_text())
SEARCH = {"rate": None, "search": {"max": "1 Gbps", "loads": ["50 %"]}, "repetitions": 3}


def way(direction, usual_ns=40_000, late_ns=0, late=2, **changes):
    """`late` of every thousand frames take `late_ns` longer."""
    delays = [usual_ns] * (1000 - late) + [usual_ns + late_ns] * late
    timed = {name: distribution([5000, 9000]) for name in ("ipdv_rises", "ipdv_falls")}
    own = {"slots": FRAMES, "sent": FRAMES, "due_latency": distribution(delays), **timed}
    return stream(direction, delays, rtp_jitter=RtpJitter(mean_ns=4000, max_ns=8000), **own | changes)


def both(**changes):
    return measurement(way("upstream", **changes), way("downstream", **changes))


def up(**changes):
    return measurement(way("upstream", **changes), way("downstream"))


def down(**changes):
    return measurement(way("upstream"), way("downstream", **changes))


def found(pps, limit="device"):
    rate = FoundRate(pps=pps, limit=limit)
    return measurement().model_copy(update={"search": SearchResult(ndr=rate, pdr=rate, steps=())})


def out(milliseconds):
    return {"lost": 6, "outages": (Outage(started_unix_ns=0, duration_ns=milliseconds * MS, frames=6),), "pps": 100}


@pytest.mark.parametrize(
    ("load", "seen", "failed"),
    [
        ("50 %", up(usual_ns=1_500_000, late_ns=450_000), set()),
        ("50 %", up(usual_ns=1_500_000, late_ns=550_000), {"latency_p99_9"}),
        ("50 %", down(usual_ns=1_500_000, late_ns=550_000), set()),
        ("90 %", up(usual_ns=1_500_000, late_ns=550_000), set()),
        ("90 %", down(late_ns=950_000), set()),
        ("90 %", down(late_ns=1_050_000), {"pdv"}),
        ("90 %", down(lost=9), set()),
        ("90 %", down(lost=11), {"loss"}),
        ("90 %", down(usual_ns=130 * MS), set()),
        ("90 %", down(usual_ns=160 * MS), {"mos"}),
        ("90 %", down(**out(90)), set()),
        ("90 %", down(**out(110)), {"availability"}),
    ],
)
def test_the_shipped_sla_is_judged_on_either_side_of_each_limit(tmp_path, load, seen, failed):
    def attempts(trial):
        return [
            found(5000)
            if trial.search
            else seen
            if (trial.profile, trial.factors["load"]) == ("tuned", load)
            else both()
        ]

    checks = summarise(stored_run(tmp_path, attempts, **SLA)).gates
    others = {(it.profile, it.factors["load"], it.metric, it.state) for it in checks if it.state != "passed"}
    assert (len(checks), others) == (18, {("tuned", load, metric, "failed") for metric in failed})


def answers(folder, tuned, *gates, baseline=None, **keys):
    """Each side is one measurement, or lists a round's attempts for each round."""

    def attempts(trial):
        if bool(trial.search) != ("search" in keys):
            return [both()]
        given = (
            tuned if trial.profile == "tuned" else baseline or (found(1000) if trial.search else both(usual_ns=90_000))
        )
        return given[trial.round - 1] if isinstance(given, list) else [given]

    run = stored_run(folder, attempts, gates=[it | {"profiles": "tuned"} for it in gates], **{"repetitions": 3} | keys)
    return [state_text(check) for check in summarise(run).gates]


AVAILABLE, MOS = {"metric": "availability", "min": "99.9 %"}, {"metric": "mos", "min": 4.2}
ORDERED = {"metric": "reordering", "max": "0.1 %"}
GOOD = [both()]


@pytest.mark.parametrize(
    ("tuned", "gates", "expected"),
    [
        (dead(), (AVAILABLE, MOS, ORDERED, {"metric": "pdv", "max": "1 s"}), ["failed", "failed", POINTING, "failed"]),
        (down(reordered=101), (ORDERED, ORDERED | {"direction": "upstream"}), ["failed", "passed"]),
        ([[down(reordered=900, skipped=5000), both()], GOOD, GOOD], (ORDERED,), ["failed"]),
        ([[down(skipped=5000, **out(4000)), both()], GOOD, GOOD], (AVAILABLE,), ["failed"]),
        ([[down(skipped=5000, late=90, late_ns=90 * MS), both()], GOOD, GOOD], (MOS,), [POINTING]),
        ([[beside_load(down(late=200, late_ns=90 * MS))], GOOD, GOOD], (MOS,), [POINTING]),
        (down(due_latency=distribution([MS, 90 * MS])), (MOS, {"metric": "pdv", "max": "1 ms"}), ["undecided"] * 2),
        (down(lost=500), (AVAILABLE,), ["passed"]),
        (down(lost=500, due_latency=None), (AVAILABLE,), [POINTING]),
        (down(lost=49, due_latency=None), (AVAILABLE | {"min": "100 %"},), ["passed"]),
        (
            both(),
            ({"metric": "latency_min", "min": "39 us"}, {"metric": "latency_min", "min": "41 us"}),
            ["passed", "failed"],
        ),
        (
            both(),
            ({"metric": "ipdv_min", "min": "-10 us"}, {"metric": "ipdv_min", "min": "-8 us"}),
            ["passed", "failed"],
        ),
        (
            down(usual_ns=200_000),
            [{"metric": "latency_p90", "max_ratio": 1, "direction": it} for it in ("upstream", "downstream")],
            ["passed", "failed"],
        ),
    ],
)
def test_each_kind_of_figure_gets_its_answer(tmp_path, tuned, gates, expected):
    assert answers(tmp_path, tuned, *gates) == expected


def test_a_soaks_availability_is_its_time_outside_outages(tmp_path):
    run = stored_run(tmp_path, lambda _: [soak_of(*[both()] * 199, dead())], duration="200 min", gates=AVAILABLE)
    assert {(check.state, check.value) for check in summarise(run).gates} == {("failed", 99.5)}


NDR, GAIN = {"metric": "ndr", "min": "5 kpps"}, {"metric": "pdr", "min_ratio": 4}


@pytest.mark.parametrize(
    ("tuned", "expected"),
    [
        (found(5001), ["passed", "passed"]),
        (found(3999), ["failed", "failed"]),
        (found(None), ["failed", POINTING]),
        (found(3999, "tester"), ["undecided", POINTING]),
        (found(5001, "max"), ["passed", "passed"]),
        (beside_load(found(3999)), [POINTING, POINTING]),
        ([[found(9000)], [found(9000)], [found(None)]], ["passed", POINTING]),
        ([[found(9000)], [], []], [POINTING, POINTING]),
    ],
)
def test_a_rate_fails_only_where_the_device_limited_it(tmp_path, tuned, expected):
    assert answers(tmp_path, tuned, NDR, GAIN, **SEARCH) == expected


def test_a_search_that_was_repeated_counts_once(tmp_path):
    def attempts(trial):
        return [(*beside_load(found(10)), True), found(900)] if trial.search else [both()]

    summary = summarise(stored_run(tmp_path, attempts, **SEARCH))
    assert (summary.valid_trials, summary.searches[0].rounds, summary.searches[0].ndr_pps.low) == (12, 3, 900)


def test_a_rate_in_bits_is_each_frames_own_and_a_noisy_one_gets_more_rounds(tmp_path):
    def attempts(trial):
        return [found(10_000 * (trial.round if trial.profile == "tuned" else 1)) if trial.search else both()]

    gates = [{"metric": "ndr", "min": "10 Mbps", "profiles": "baseline"}, GAIN | {"min_ratio": 1.5, "frames": 64}]
    run = stored_run(tmp_path, attempts, **SEARCH, frames=[64, 256], gates=gates, max_repetitions=4)
    assert [(it.limit, it.state) for it in summarise(run).gates] == [
        (14881, "failed"),
        (4529, "passed"),
        (1.5, "undecided"),
    ]
    more = [(it.frame, it.round, bool(it.search)) for block in further_blocks(run) for it in block.trials]
    assert more == [("64", 4, True)] * 2


def test_a_slowdown_is_of_a_rate_or_of_one_direction_too(tmp_path):
    gates = [{"metric": "latency_p99_9", "max_slowdown": "20 %", "direction": it} for it in ("upstream", "downstream")]
    keys = SEARCH | {"profiles": "tuned", "gates": [*gates, {"metric": "ndr", "max_slowdown": "10 %"}]}
    earlier = stored_run(tmp_path, lambda it: [found(1000) if it.search else down(usual_ns=MS)], **keys)
    accepted = open_accepted(str(earlier.path), earlier.record.campaign)
    for pps, state in ((910, "passed"), (890, "failed")):
        later = stored_run(
            tmp_path / state, lambda it, pps=pps: [found(pps) if it.search else both(usual_ns=MS)], accepted, **keys
        )
        assert [check.state for check in summarise(later).gates] == ["failed", "passed", state]


def test_a_gate_selects_a_neighbour(tmp_path):
    gate = {"metric": "loss", "max": "1 %", "neighbour": "CPU"}
    run = stored_run(tmp_path, profiles="tuned", neighbours=["none", "cpu"], gates=gate)
    assert [check.factors for check in summarise(run).gates] == [{"neighbour": "cpu"}]


@pytest.mark.parametrize(
    ("gate", "keys", "words"),
    [
        (NDR, {}, "is found by a search, and the campaign has none"),
        (NDR | {"direction": "upstream"}, SEARCH, "one rate for both directions"),
        (NDR | {"load": "50 %"}, SEARCH, "is a share of the NDR"),
        (NDR | {"min": 5000}, SEARCH, "has no unit"),
        ({"metric": "ndr", "max_ratio": 2}, SEARCH, 'Write "min_ratio"'),
        (MOS | {"loads": "60%"}, SEARCH, 'Did you mean "50 %"?'),
        (MOS | {"load": "50 %"}, {}, 'the campaign has no "search"'),
        (MOS | {"neighbours": "cpu"}, {}, 'the campaign has no "neighbours"'),
        (MOS | {"direction": "up"}, {}, "Use one of: upstream, downstream"),
        (MOS | {"min": 42}, {}, "from 1 to 4.5"),
        (AVAILABLE | {"min": 0.9999}, {}, "with the % sign"),
        ({"metric": "ipdv_min", "min": "1 ms"}, {}, "below zero"),
    ],
)
def test_a_gate_that_cannot_apply_is_refused_with_its_line(tmp_path, gate, keys, words):
    with pytest.raises(InputError, match=r"campaign.yml:\d+: ") as refusal:
        load_campaign(campaign_file(tmp_path, gates=gate, **keys))
    assert words in str(refusal.value)


def test_every_metric_is_in_gates_comparisons_trends_and_exports_with_one_value(tmp_path):
    limits = {"us": "1 s", "percent": "1 %", "score": 4, "pps": "1 pps"}
    gates = [
        {"metric": it.name, "min": "-1 s" if it.name == "ipdv_min" else limits[it.unit]} for it in METRICS.values()
    ]
    run = stored_run(tmp_path, lambda it: [found(900) if it.search else up(late_ns=MS, lost=3)], gates=gates, **SEARCH)
    summary, two = summarise(run), compare_runs(run, run)
    assert {it.metric for it in (*summary.comparisons, *summary.every_share_comparison)} == set(METRICS)
    assert {it.metric for it in (*two.comparisons, *two.share_comparisons)} == set(METRICS)
    assert {check.metric for check in summary.gates if check.value is not None} == set(METRICS)

    folder = dated(run, 0)
    call("report", folder)
    figures = summary.cells[0].figures | summary.searches[0].figures
    trend = {it["metric"]: it["points"][0]["value"] for it in json.loads(output("trend", tmp_path, "--json"))["series"]}
    rows = list(csv.DictReader(io.StringIO(output("export", tmp_path))))
    exported = {
        it.name: it.worst(float(row["value"]) for row in rows if row["metric"] == it.name) for it in METRICS.values()
    }
    (row, _) = csv.DictReader(io.StringIO((folder / "results.csv").read_text()))
    headers = {it.name: f"{it.name}_{it.unit}" for it in METRICS.values()} | {"mos": "voice_mos", "r_factor": "voice_r"}
    assert trend == exported == {name: float(row[header]) for name, header in headers.items()} == figures
    assert (row["run"], row["started"], row["rate_pps"]) == ("night-0", "2024-03-01T23:50:00+00:00", "1000.0")


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def judged(tmp_path):
    run = stored_run(tmp_path, lambda _: [up(late_ns=2 * MS)], gates={"metric": "loss", "max": "1 %"}).path
    output("report", run)
    (tmp_path / "sla.yml").write_text("name: theirs\ngates:\n  - {metric: Latency p99.9, max: 1 ms}\n")
    return run, tmp_path / "sla.yml", files(run)


def test_a_stored_run_is_judged_by_other_gates_and_stays_as_it_is(judged, tmp_path):
    run, gates, before = judged
    for options in ([], ["-o", tmp_path / "theirs"], ["-o", tmp_path / "theirs"]):
        done = call("report", run, "--gates", gates, *options)
        assert (done.returncode, "SLA missed by baseline and tuned." in done.stdout, files(run)) == (1, True, before)
    assert "The gates are those of sla.yml" in (tmp_path / "theirs/report.html").read_text()
    assert {it["metric"] for it in json.loads((tmp_path / "theirs/summary.json").read_text())["gates"]} == {
        "latency_p99_9"
    }


@pytest.mark.parametrize(
    ("gates", "folder", "words"),
    [
        ("sla.yml", "run", "is in a run folder"),
        ("sla.yml", "run/theirs", "is in a run folder"),
        ("sla.yml", "mine", "has report.md, which vcpe did not write"),
        ("mine/report.md", "new", 'report.md:1: the file has no "gates"'),
        ("sla", "new", 'the campaign has no "search"'),
    ],
)
def test_judging_by_other_gates_is_refused_before_anything_is_written(judged, tmp_path, gates, folder, words):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/report.md").write_text("mine")
    before, done = files(tmp_path), call("report", "run", "--gates", gates, "-o", folder, cwd=tmp_path)
    assert (done.returncode, words in done.stderr, files(tmp_path)) == (2, True, before)
