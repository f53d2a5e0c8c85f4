"""A run of two trials, caught in its second."""

import contextlib
import shlex
from pathlib import Path

import vcpe
from support.lab import BIN, VCPE, background, running_tester, succeed, wait_for
from support.samples import campaign_file

SECONDS = 2


def finished(folder):
    """The text of each valid trial, by its id."""
    trials = vcpe.load_run(folder).trials if (folder / "run.json").exists() else ()
    return {trial.id: (folder / "trials" / trial.file_name).read_text() for trial in trials if trial.valid}


def started_since(unix_ns):
    with contextlib.suppress(OSError):
        return Path("/run/vcpe/daemons/tester/pid").stat().st_mtime_ns > unix_ns
    return False


@contextlib.contextmanager
def in_second_trial(campaign_folder, folder, *arguments, profile="baseline", **options):
    """Yields the command, and what it has finished."""
    keys = {"frames": [64, 256], "rate": "100 pps", "duration": f"{SECONDS} s", "drain": "0.1 s"}
    campaign = campaign_file(campaign_folder, profiles=profile, **keys)
    with background(VCPE, "run", campaign, "-o", folder, *arguments, **options) as command:
        kept = wait_for(lambda: finished(folder))
        # The first trial's tester is still closing its ports as that trial is stored.
        stored_ns = max(path.stat().st_mtime_ns for path in folder.glob("trials/*.json"))
        wait_for(lambda: started_since(stored_ns) and running_tester(SECONDS))
        assert list(kept) == ["00001"]
        yield command, kept


def resume_as_told(told, folder, kept):
    program, *arguments = shlex.split(told.partition("To go on: ")[2].splitlines()[0])
    succeed(BIN / program, *arguments)
    assert_only_the_second_was_added(folder, kept)


def assert_only_the_second_was_added(folder, kept):
    found = finished(folder)
    assert (list(found), found["00001"]) == (["00001", "00002"], kept["00001"])
