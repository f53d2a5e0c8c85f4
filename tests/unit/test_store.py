import os
import re

import pytest

import vcpe
from support.hosts import host_vars
from support.samples import measurement, steady, stored_run
from vcpe.analysis.summary import summarise
from vcpe.errors import InputError, LabError
from vcpe.records.measurement import Interval, IntervalStream
from vcpe.spec.plan import plan_blocks
from vcpe.store import files, recorder
from vcpe.store.admission import due_blocks

INVALID = steady(1000, skipped=500)


def due(run, campaign=None):
    blocks = due_blocks(run.path, campaign or run.record.campaign, resume=True)
    return [trial.id for block in blocks for trial in block.trials]


def test_resuming_runs_what_is_not_valid_and_gives_it_three_more_attempts(tmp_path):
    attempts = {"00001": [measurement()], "00002": [INVALID] * 2, "00003": [INVALID] * 12, "00004": []}
    run = stored_run(tmp_path, lambda trial: attempts[trial.id], repetitions=2)
    assert due(run) == ["00002", "00003", "00004"]
    assert [recorder.needs_retry(run.path, trial) for trial in run.trials] == [
        False,
        True,
        True,
        *[True, True, False] * 4,
    ]


def test_a_run_is_neither_overwritten_nor_resumed_with_another_campaign(tmp_path):
    run = stored_run(tmp_path)
    with pytest.raises(InputError, match="never overwritten"):
        due_blocks(run.path, run.record.campaign, resume=False)
    with pytest.raises(InputError, match="differs in duration_s"):
        due(run, run.record.campaign.model_copy(update={"duration_s": 9}))
    with pytest.raises(InputError, match="not a folder"):
        due_blocks(run.path / "run.json" / "x", run.record.campaign, resume=False)


def test_a_folder_that_was_taken_meanwhile_is_not_joined(tmp_path):
    run = stored_run(tmp_path)
    with pytest.raises(InputError, match="never overwritten"):
        recorder.begin_run(run.path, run.record.campaign, "local")


def test_a_folder_with_only_a_half_written_file_is_free(tmp_path):
    campaign = stored_run(tmp_path / "other").record.campaign
    (tmp_path / "run").mkdir()
    (tmp_path / "run/.run.json.partial").touch()
    assert due_blocks(tmp_path / "run", campaign, resume=True) == plan_blocks(campaign)


@pytest.mark.parametrize(("name", "runtime"), [("tuned-1", None), ("node", "qemu")])
def test_a_run_is_not_resumed_in_another_lab(tmp_path, name, runtime):
    run = stored_run(tmp_path)
    assert due_blocks(run.path, run.record.campaign, True, [host_vars()]) == []
    with pytest.raises(InputError, match="began on node with lab_runtime namespace, which this inventory lacks"):
        due_blocks(run.path, run.record.campaign, True, [host_vars(name, runtime=runtime or "namespace")])


def test_a_soak_that_was_cut_short_three_times_is_still_due(tmp_path):
    brief = IntervalStream(sent=1, lost=0, latency_ns=None, jitter_max_ns=None)
    interval = Interval(started_unix_ns=0, duration_ns=1, invalid_reasons=(), streams=[brief] * 2)
    cut = measurement().model_copy(update={"fault": "it was cut short", "intervals": (interval,)})
    assert due(stored_run(tmp_path, lambda trial: [cut] * 3, profiles="tuned")) == ["00001"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (r"(?s).{200}$", ""),
        (r"(?s).*", ""),
        (r"(HISTF.{14})..", r"\1zz"),
        (r'"sent": 1000', '"sent": 0'),
        (r'"max_ns": 30000', '"max_ns": 3000'),
        (r'"sizes": \[[^]]*', '"sizes": ['),
        (r'"id": "00001"', '"id": "00002"'),
    ],
)
def test_a_damaged_trial_is_named_and_is_due_and_the_rest_report(tmp_path, old, new):
    path = stored_run(tmp_path).path / "trials/00001-1.json"
    path.write_text(re.sub(old, new, path.read_text()))
    run = vcpe.load_run(tmp_path / "run")
    assert (run.damaged, [trial.id for trial in run.trials]) == (("trials/00001-1.json",), ["00002"])
    assert due(run) == ["00001"]
    assert f"Damaged, and so left out: trials/00001-1.json ({run.faults[run.damaged[0]]})." in summarise(run).caveats


@pytest.mark.parametrize(
    ("content", "cause"), [('{"format": 99}', "format 99 is newer"), ("[", "damaged"), ("[]", "damaged")]
)
def test_an_unreadable_run_is_refused(tmp_path, content, cause):
    (tmp_path / "run.json").write_text(content)
    with pytest.raises(InputError, match=cause):
        vcpe.load_run(tmp_path)


def test_a_write_that_fails_keeps_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    files.write_atomically(tmp_path / "file", "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(LabError, match="No space left"):
        files.write_atomically(tmp_path / "file", "new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": "old"}
