import os

import pytest

import vcpe
from support.samples import measurement, steady, stored_run
from vcpe.errors import InputError, LabError
from vcpe.store import files, recorder

INVALID = steady(1000, skipped=500)


def due(run, campaign=None):
    blocks = recorder.due_blocks(run.path, campaign or run.record.campaign, resume=True)
    return [trial.id for block in blocks for trial in block.trials]


def test_resuming_runs_what_is_neither_valid_nor_out_of_attempts(tmp_path):
    attempts = {"00001": [measurement()], "00002": [INVALID] * 2, "00003": [INVALID] * 3, "00004": []}
    run = stored_run(tmp_path, lambda trial: attempts[trial.id], repetitions=2)
    assert due(run) == ["00002", "00004"]
    assert [recorder.needs_retry(trial) for trial in run.trials] == [False, True, True, True, True, False]


def test_a_run_is_neither_overwritten_nor_resumed_with_another_campaign(tmp_path):
    run = stored_run(tmp_path)
    with pytest.raises(InputError, match="never overwritten"):
        recorder.due_blocks(run.path, run.record.campaign, resume=False)
    with pytest.raises(InputError, match="differs in duration_s"):
        due(run, run.record.campaign.model_copy(update={"duration_s": 9}))
    with pytest.raises(InputError, match="not a folder"):
        recorder.due_blocks(run.path / "run.json" / "x", run.record.campaign, resume=False)


def test_a_damaged_trial_is_named_and_the_rest_load(tmp_path):
    folder = stored_run(tmp_path).path
    (folder / "trials/00001-1.json").write_text('{"id": ')
    run = vcpe.load_run(folder)
    assert (run.damaged, [trial.id for trial in run.trials]) == (("trials/00001-1.json",), ["00002"])


@pytest.mark.parametrize(
    ("content", "cause"), [('{"format": 2}', "format 2 is newer"), ("[", "damaged"), ("[]", "damaged")]
)
def test_an_unreadable_run_is_refused(tmp_path, content, cause):
    (tmp_path / "run.json").write_text(content)
    with pytest.raises(vcpe.VcpeError, match=cause):
        vcpe.load_run(tmp_path)


def test_a_write_that_fails_keeps_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    files.write_atomically(tmp_path / "file", "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(LabError, match="No space left"):
        files.write_atomically(tmp_path / "file", "new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": "old"}
