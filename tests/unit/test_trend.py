import json
import random
from datetime import UTC, datetime, timedelta

import pytest

import vcpe
from support import ROOT
from support.cli import call, output
from support.samples import START, campaign_file, night
from vcpe.analysis.summary import summarise
from vcpe.errors import InputError
from vcpe.history import folder as history
from vcpe.history.trend import find_trend


def changes(noise, nights, step=1.0, at=0):
    values = [100 * (step if index >= at else 1) * noise.gauss(1, 0.05) for index in range(nights)]
    return [level.first for level in find_levels(values)][1:]


@pytest.mark.parametrize(("nights", "count"), [(30, 1000), (90, 400)])
def test_a_step_of_20_percent_in_5_percent_noise_is_put_on_its_night(nights, count):
    noise = random.Random(1)
    planted = [noise.randrange(nights // 4, 3 * nights // 4) for _ in range(count)]
    found = [changes(noise, nights, 1.2, at) for at in planted]
    assert sum(at in cuts for at, cuts in zip(planted, found, strict=True)) >= 0.9 * count
    assert sum(len(cuts) > 1 for cuts in found) <= 0.05 * count
    assert sum(bool(changes(noise, nights)) for _ in range(count)) <= 0.05 * count


def test_one_odd_night_is_a_change_only_while_it_is_the_newest():
    quiet = [100, 101, 99, 102, 100, 98, 101, 100]
    assert [level.first for level in find_levels([*quiet, 300])] == [0, 8]
    assert [(level.first, round(level.value)) for level in find_levels([*quiet, 300, *quiet])] == [(0, 100)]
    assert [len(find_levels(values)) for values in ([7], [7] * 40)] == [1, 1]


def test_a_change_comes_with_the_versions_that_changed_that_night(tmp_path):
    for day in range(12):
        slow = day >= 7
        night(tmp_path, day, tuned_us=(60 if slow else 40) + day % 2, kernel="6.2" if slow else "6.1")
    printed = " ".join(output("trend", tmp_path).split())
    found = json.loads((tmp_path / "trend.json").read_text())["changes"]
    assert {(it["profile"], it["run"], it["verdict"]) for it in found} == {("tuned", "night-7", "worse")}
    assert "+50% worse baseline: kernel: 6.1 → 6.2; tuned: kernel: 6.1 → 6.2" in printed
    assert "6.1 → 6.2" in (tmp_path / "trend.html").read_text()


def test_another_campaign_or_other_hardware_splits_the_series_and_is_no_change(tmp_path):
    for day in range(18):
        keys = {"rate": "2000 pps" if day >= 6 else "1000 pps", "cpu_model": "New" if day >= 12 else "Old"}
        night(tmp_path, day, tuned_us=40 * (1 + day // 6) + day % 2, name=f"any {day}", seed=day, **keys)
    trend = find_trend(tmp_path)
    assert [(it.run, it.differences[0].kind) for it in trend.splits] == [
        ("night-6", "campaign"),
        ("night-12", "hardware"),
    ]
    assert (trend.changes, [point.era for point in trend.series[0].points]) == ((), [0] * 6 + [1] * 6 + [2] * 6)


def test_failed_missing_and_unreadable_nights_are_shown(tmp_path):
    night(tmp_path, 0)
    night(tmp_path, 1.1, gates={"metric": "latency_mean", "max": "1 us"})
    history.write_note(tmp_path / "no-lab", history.Note(started=START + timedelta(3.9), failure="no hugepages"))
    next(night(tmp_path, 5).glob("trials/*")).unlink()
    (night(tmp_path, 6) / "run.json").write_text("{")
    trend = find_trend(tmp_path)
    assert [it.state for it in trend.nights] == ["passed", "gate failed", "missing", "missing", "failed", "failed"]
    assert [it.reason for it in trend.nights[-2:]] == ["no hugepages", "only 5 of 6 trials gave a valid result"]
    assert "night-6/run.json: damaged" in trend.unreadable[0]


def test_a_stored_summary_is_used_only_while_it_is_up_to_date(tmp_path):
    folder = night(tmp_path, 0)
    stored = summarise(vcpe.load_run(folder)).model_copy(update={"started": START + timedelta(9)})
    (folder / "summary.json").write_text(stored.model_dump_json())
    assert find_trend(tmp_path).nights[0].started == START + timedelta(9)
    next(folder.glob("trials/*")).unlink()
    assert find_trend(tmp_path).nights[0].started == START


def test_a_night_of_a_newer_format_is_left_out_although_it_has_a_summary(tmp_path):
    night(tmp_path, 0)
    newer = vcpe.load_run(night(tmp_path, 1))
    for name, stored in (("summary.json", summarise(newer)), ("run.json", newer.record)):
        (newer.path / name).write_text(json.dumps(stored.plain() | {"format": 99}))
    trend = find_trend(tmp_path)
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
