import json
import random
import shutil
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

import vcpe
from support import ROOT
from support.cli import call, output
from support.histories import changes_in, nightly_cells
from support.samples import START, both_ways, campaign_file, dated, night, stored_run
from vcpe.analysis.summary import summarise
from vcpe.errors import InputError
from vcpe.history import folder as history
from vcpe.history.changes import Fit
from vcpe.history.series import conditions_of
from vcpe.history.trend import find_trend
from vcpe.records.run import Environment
from vcpe.spec.metrics import METRICS, TIMES
from vcpe.spec.plan import Place

PAGES = 100


def steps(values):
    fit = Fit(np.log(values), np.zeros(len(values), bool), 0.002)
    return [move.first for move in fit.moves()[0]]


def test_at_most_one_page_in_twenty_shows_a_false_change():
    noise = random.Random(1)
    assert sum(bool(changes_in(noise)) for _ in range(PAGES)) <= 0.05 * PAGES


def test_a_step_of_20_percent_in_one_mean_of_a_page_is_put_on_its_night():
    noise, right = random.Random(2), 0
    for _ in range(PAGES):
        at, own = noise.randrange(5, 26), noise.randrange(8)
        found = changes_in(
            noise,
            lambda n, cell, it, at=at, own=own: (
                {"latency_mean": 1.2 * it["latency_mean"]} if (n >= at and cell == own) else {}
            ),
        )
        wanted = ("step", str(at), "latency_mean", Place(**nightly_cells()[own]).key)
        right += wanted in [(it.kind, it.run, it.metric, it.key) for it in found]
    assert right >= 0.9 * PAGES


@pytest.mark.parametrize("seed", range(5))
def test_a_rise_of_one_and_a_half_percent_a_night_is_a_drift(seed):
    def rise(night, cell, figures):
        return {} if cell else {"latency_mean": figures["latency_mean"] * 1.015**night}

    (found,) = changes_in(random.Random(seed), rise)
    assert (found.kind, found.verdict, found.after / found.before) == ("drift", "worse", pytest.approx(1.5, abs=0.12))


def test_the_noisy_tails_of_a_cell_change_on_the_night_of_its_mean():
    def double(night, cell, figures):
        return {metric.name: 2 * figures[metric.name] for metric in TIMES if night >= 15}

    noise = random.Random(1)
    found = [(it.kind, it.run) for _ in range(10) for it in changes_in(noise, double) if METRICS[it.metric].is_tail]
    assert found.count(("step", "15")) > max(100, 0.98 * len(found))


@pytest.mark.parametrize(
    ("losses", "nights"),
    [
        ([0] * 29 + [0.002], []),
        ([0] * 29 + [1], ["29"]),
        ([0] * 20 + [0.002] * 10, ["20"]),
        ([0, 0, 0, 0.01, 0] * 6, []),
        ([33] * 20 + [40] * 10, ["20"]),
    ],
)
def test_a_little_loss_must_last_and_much_of_it_shows_at_once(losses, nights):
    found = changes_in(random.Random(1), lambda n, cell, _: {} if cell else {"loss": losses[n]}, vary=lambda *_: 1)
    assert [(it.run, it.after) for it in found] == [(night, pytest.approx(losses[-1])) for night in nights]


def test_one_odd_night_is_a_change_only_while_it_is_the_newest_and_the_worst():
    quiet = [100, 101, 99, 102, 100, 98, 101, 100]
    cases = [*quiet, 300], [*quiet, 300, *quiet], [*quiet, 30], [*quiet, 300, *quiet, 310], [7], [7] * 40
    assert [steps(values) for values in cases] == [[8], [], [], [], [], []]
    assert steps(quiet * 25 + [200] * 4 + quiet * 25) == [200, 204]


def doubling(history, **keys):
    for day in range(30):
        night(history, day, tuned_us=(80 if day >= 15 else 40) + day % 2, name="nightly", **keys)


def means(found):
    return [(it.profile, it.run, it.verdict) for it in found if it.metric == "latency_mean"]


@pytest.fixture(scope="module")
def doubled(tmp_path_factory):
    doubling(folder := tmp_path_factory.mktemp("doubled"))
    return folder


@pytest.mark.parametrize("strays", [[14.6], [-0.5, 3.5, 9.5, 14.6, 14.7, 14.8, 22.5, 29.5]])
@pytest.mark.parametrize("name", ["quick", "nightly"])
def test_a_series_goes_on_across_other_runs(doubled, tmp_path, strays, name):
    kept = shutil.copytree(doubled, tmp_path / "history")
    for day in strays:
        night(kept, day, tuned_us=500, name=name, duration="1.5 s")
    found = find_trend(kept).findings
    assert means(found.changes) == [("tuned", "night-15", "worse")]
    # Under the job's own name, the first and the last run cannot be told from a change of its campaign.
    assert [it.run for it in found.splits] == ["night-0", "night-29.5"] * (name == "nightly" and len(strays) > 1)


def test_nights_that_begin_to_lose_frames_and_to_spike_show_on_their_night(tmp_path):
    for day in range(12):

        def attempts(trial, day=day):
            is_bad = day >= 7 and (trial.profile, trial.round) == ("tuned", 2)
            return [both_ways([40_000] * 5000 + [90_000_000 if is_bad else 100_000 + 900 * day], lost=2 * is_bad)]

        dated(stored_run(tmp_path, attempts, repetitions=3), day)
    found = {it.metric: it for it in find_trend(tmp_path).findings.changes if it.run == "night-7"}
    assert (found["latency_max"].after_us, found["loss"].before, found["loss"].after) == pytest.approx(
        (9e4, 0, 1 / 15), rel=1e-3
    )
    assert {(it.profile, it.verdict) for it in found.values()} == {("tuned", "worse")}


def test_only_a_cells_own_topology_is_among_its_conditions():
    def conditions(**functions):
        campaign = {"frames": "256", **{f"topology {name}": it for name, it in functions.items()}}
        cell = Place(profile="tuned", topology="branch", frame="256", factors={})
        return conditions_of(cell, Environment(campaign=campaign, hardware={}, versions={}, settings={}))

    assert conditions(branch="router") == conditions(branch="router", other="router")
    assert conditions(branch="router") != conditions(branch="router, router")


def test_another_cell_in_the_campaign_splits_no_series(tmp_path):
    for day in range(10):
        night(tmp_path, day, tuned_us=(80 if day >= 5 else 40) + day % 2, frames=[256, 64] if day >= 5 else 256)
    found = find_trend(tmp_path).findings
    assert (means(found.changes), found.splits) == ([("tuned", "night-5", "worse")], ())


def test_the_page_shows_the_accepted_run_labels_and_a_job_that_has_stopped(tmp_path):
    today = (datetime.now(UTC) - START).days
    for day in (today - 6, today - 5):
        run = night(tmp_path, day, label=f"firmware {day}")
        history.write_note(run, history.Note(started=START + timedelta(day), failure=None))
    night(tmp_path, today, name="by hand")
    output("accept", run)
    for text in (output("trend", tmp_path), (tmp_path / "trend.html").read_text()):
        assert "The job has stopped: no night has run for 5 days" in text
        assert f"The accepted run is {run.name}, of {START + timedelta(day):%Y-%m-%d} (firmware {day})." in text
    history.write_note(night(tmp_path, today - 1), history.Note(started=START + timedelta(today - 1), failure=None))
    found = json.loads(output("trend", tmp_path, "--json"))
    assert (found["stopped"], found["accepted"], found["nights"][0]["label"]) == (
        False,
        run.name,
        f"firmware {day - 1}",
    )
    assert found == json.loads((tmp_path / "trend.json").read_text())


def test_a_change_comes_with_the_versions_that_changed_that_night(tmp_path):
    for day in range(12):
        slow = day >= 7
        night(tmp_path, day, tuned_us=(60 if slow else 40) + day % 2, kernel="6.2" if slow else "6.1")
    printed = " ".join(output("trend", tmp_path).split())
    found = json.loads((tmp_path / "trend.json").read_text())["changes"]
    assert {(it["profile"], it["run"], it["verdict"]) for it in found} == {("tuned", "night-7", "worse")}
    assert "+50% worse median latency" in printed
    assert "baseline: kernel: 6.1 → 6.2; tuned: kernel: 6.1 → 6.2" in printed
    assert "6.1 → 6.2" in (tmp_path / "trend.html").read_text()


def test_another_campaign_or_other_hardware_splits_the_series_and_shows_the_step_across(tmp_path):
    for day in range(18):
        keys = {"rate": "2000 pps" if day >= 6 else "1000 pps", "cpu_model": "New" if day >= 12 else "Old"}
        night(tmp_path, day, tuned_us=40 * (1 + day // 6) + day % 2, name=f"any {day}", seed=day, **keys)
    trend = find_trend(tmp_path).findings
    assert [(it.run, it.differences[0].kind) for it in trend.splits] == [
        ("night-6", "campaign"),
        ("night-12", "hardware"),
    ]
    steps = [
        [(it.profile, round(it.after / it.before, 1), it.verdict) for it in split.steps if it.metric == "latency_mean"]
        for split in trend.splits
    ]
    assert steps == [[("baseline", 1, "inconclusive"), ("tuned", ratio, "worse")] for ratio in (2, 1.5)]
    assert "The hardware changed on 2024-03-13: worse in 1 cell." in output("trend", tmp_path)
    points = json.loads((tmp_path / "trend.json").read_text())["series"][0]["points"]
    assert (trend.changes, [point["era"] for point in points]) == ((), [0] * 6 + [1] * 6 + [2] * 6)


def test_failed_missing_and_unreadable_nights_are_shown(tmp_path):
    night(tmp_path, 0)
    night(tmp_path, 1.1, gates={"metric": "latency_mean", "max": "1 us"})
    history.write_note(tmp_path / "no-lab", history.Note(started=START + timedelta(3.9), failure="no hugepages"))
    next(night(tmp_path, 5).glob("trials/*")).unlink()
    (night(tmp_path, 6) / "run.json").write_text("{")
    trend = find_trend(tmp_path).findings
    assert [it.state for it in trend.nights] == ["passed", "gate failed", "missing", "missing", "failed", "failed"]
    assert [it.reason for it in trend.nights[-2:]] == ["no hugepages", "only 5 of 6 trials gave a valid result"]
    assert "night-6/run.json: damaged" in trend.unreadable[0]


def test_a_stored_summary_is_used_only_while_it_is_up_to_date(tmp_path):
    folder = night(tmp_path, 0)
    stored = summarise(vcpe.load_run(folder)).model_copy(update={"started": START + timedelta(9)})
    (folder / "summary.json").write_text(stored.model_dump_json())
    assert find_trend(tmp_path).findings.nights[0].started == START + timedelta(9)
    next(folder.glob("trials/*")).unlink()
    assert find_trend(tmp_path).findings.nights[0].started == START


def test_a_night_of_a_newer_format_is_left_out_although_it_has_a_summary(tmp_path):
    night(tmp_path, 0)
    newer = vcpe.load_run(night(tmp_path, 1))
    for name, stored in (("summary.json", summarise(newer)), ("run.json", newer.record)):
        (newer.path / name).write_text(json.dumps(stored.plain() | {"format": 99}))
    trend = find_trend(tmp_path).findings
    assert [it.run for it in trend.nights] == ["night-0"]
    assert "night-1/run.json: format 99 is newer than this vcpe's" in trend.unreadable[0]


def test_a_folder_without_runs_is_refused(tmp_path):
    for folder, words in ((tmp_path / "none", "holds no run"), (night(tmp_path, 0), "is one run")):
        with pytest.raises(InputError, match=words):
            find_trend(folder)


def test_compare_gives_ratios_and_what_differed(tmp_path):
    earlier, later = night(tmp_path, 0), night(tmp_path, 1, tuned_us=80, kernel="6.2", frames=[256, 64])
    found = vcpe.compare_runs(vcpe.load_run(earlier), vcpe.load_run(later))
    means = {it.candidate: (round(it.ratio, 2), it.verdict) for it in found.comparisons if it.metric == "latency_mean"}
    assert means == {"baseline": (1, "inconclusive"), "tuned": (2, "worse")}
    assert [it.name for it in found.differences] == ["frames", "baseline: kernel", "tuned: kernel"]
    assert json.loads(output("compare", earlier, later, "--json")) == found.plain()
    printed = " ".join(output("compare", earlier, later).split())
    assert "versions tuned: kernel 6.1 6.2" in printed
    assert "In one run only: single/64/baseline, single/64/tuned." in printed
    done = call("compare", earlier, night(tmp_path, 2, frames=64))
    assert (done.returncode, "no measured cell in common" in done.stderr) == (2, True)


def test_a_night_without_room_fails_shows_in_the_trend_and_first_prunes_only_our_old_nights(tmp_path):
    kept = tmp_path / "history"
    for day, age in enumerate((50, 40, 5)):
        history.write_note(night(kept, day), history.Note(started=datetime.now(UTC) - timedelta(age), failure=None))
    night(kept, 3)
    output("accept", kept / "night-0")
    options = ("--history", kept, "--keep-days", 30, "--min-free-mb", 10**12)
    done = call("nightly", campaign_file(tmp_path), *options)
    assert (done.returncode, "MB are free, and a night needs" in done.stderr) == (3, True)
    assert sorted(path.name for path in kept.glob("night-*")) == ["night-0", "night-2", "night-3"]
    assert "MB are free" in json.loads((kept / "trend.json").read_text())["nights"][-1]["reason"]


def test_the_history_may_not_be_in_the_checkout():
    done = call("nightly", "--history", ROOT / "reports/history", "--min-free-mb", 10**12)
    assert (done.returncode, "inside the checkout" in done.stderr) == (2, True)
    assert not (ROOT / "reports/history").exists()
