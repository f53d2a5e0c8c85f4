import io
import itertools
import json
from pathlib import Path

import pytest
from rich.console import Console

from support.cli import call, output
from support.lab import VCPE, run, succeed, summary
from support.samples import campaign_file, measurement, stored_run
from vcpe.cli.inventory import open_inventory, read
from vcpe.cli.progress import Display
from vcpe.spec.plan import plan_blocks
from vcpe.store.inputs import open_campaign


def test_plan_lists_the_trials_and_their_time():
    planned = json.loads(output("plan", "bt-intel", "--json"))
    assert len(planned["trials"]) == 80
    assert planned["estimated_seconds"] == pytest.approx(80 * 320, rel=0.02)
    assert "bt-intel: 80 trials in 20 blocks, about 7 h" in output("plan", "bt-intel")


def test_report_rebuilds_the_summary_and_ends_with_the_path(tmp_path):
    folder = stored_run(tmp_path, profiles=[{"name": "[red]:x:", "base": "tuned"}]).path
    printed = output("report", folder)
    assert printed.splitlines()[-1] == f"Report: {folder}/report.html"
    assert "256   [red]:x: 20.0" in printed
    assert summary(folder)["cells"][0]["latency_us"]["max"] == 30


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["plan", "quik"], "quik: no such campaign. Give a path, or one of: ablation, bt-intel, bt-intel-soak,"),
        (["run", "campaign.yml"], 'campaign.yml:6: rate "100" has no unit.'),
        (["run", "-i", "moon"], "moon: no such inventory."),
        (["run", "-i", "campaign.yml"], "no host in the groups compute and tester"),
        (["up", "-i", "/dev/null"], "no host in the groups compute and tester"),
        (["run", "--resume"], "Add -o RUN_DIR"),
        (["run", "-o", "."], "never overwritten"),
        (["run", "--accepted", "."], "quick: has no max_slowdown gate"),
        (["run", "nightly", "--accepted", "."], "not a run folder"),
        (["init", "."], ".: already has campaign.yml, and nothing is overwritten."),
        (["init", "new", "-i", "local-vm"], 'Did you mean "local-vms"?'),
        (["init", "new", "--campaign", "quik"], 'Did you mean "quick"?'),
        (["init", "campaign.yml/new"], "not a folder"),
        (["report", "."], "not a run folder"),
    ],
)
def test_bad_input_exits_2_and_changes_nothing(tmp_path, arguments, cause):
    campaign_file(tmp_path, rate=100)
    done = call(*arguments, cwd=tmp_path)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert cause in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["campaign.yml"]


@pytest.mark.parametrize(("inventory", "campaign"), [("example-lab", "quick"), ("local-openstack", "emulated")])
def test_init_writes_an_inventory_that_names_its_campaign(tmp_path, inventory, campaign):
    output("init", tmp_path / "my lab", "-i", inventory)
    named = read(open_inventory(str(tmp_path / "my lab/inventory"), False)).campaign_file
    assert Path(named).resolve() == tmp_path / "my lab/campaign.yml"
    assert open_campaign(named) == open_campaign(campaign)


def test_a_newer_format_is_refused_by_each_command(tmp_path):
    (tmp_path / "run.json").write_text('{"format": 99}')
    refusal = "run.json: format 99 is newer than this vcpe's (2). Upgrade vcpe.\n"
    for arguments in (["report", "."], ["compare", ".", "."], ["run", "-o", ".", "--resume"]):
        done = call(*arguments, cwd=tmp_path)
        assert (done.returncode, done.stderr) == (2, refusal)


def test_a_terminal_without_unicode_still_gets_its_output():
    shown = succeed("env", "PYTHONIOENCODING=ascii", VCPE, "plan", "traffic-engineering")
    assert "west ? east" in shown


def test_output_to_a_full_disk_is_an_error_with_a_cause():
    done = run("sh", "-c", '"$0" schema >/dev/full', VCPE)
    assert (done.returncode, done.stderr) == (3, "This machine: No space left on device.\n")


def test_the_bar_counts_the_run_folders_trials_and_shows_the_time_left(tmp_path):
    stored = stored_run(tmp_path, lambda trial: [measurement()] * (trial.id == "00001"), duration="10 min")
    screen = io.StringIO()
    console = Console(file=screen, force_terminal=True, color_system=None, width=100, _environ={"TERM": "xterm"})
    with Display(console, False, stored.path, plan_blocks(stored.record.campaign)) as display:
        display.tell({"event": "task", "role": "tester", "name": "Time the frames", "tags": ["timed"]})
    assert "1/2 about 10 min left Time the frames" in screen.getvalue()


def test_a_trial_that_ends_in_the_middle_of_a_task_is_told_at_once(tmp_path):
    stored, screen = stored_run(tmp_path, lambda trial: [measurement()] * (trial.id == "00001")), io.StringIO()
    with Display(Console(file=screen), False, stored.path, plan_blocks(stored.record.campaign)) as display:
        display.tell({"event": "line", "text": "Trial 00001 has ended."})
    assert screen.getvalue().startswith("[1/2] ")


def test_bring_up_tells_each_slow_step_and_the_time_so_far(monkeypatch):
    screen, now = io.StringIO(), [0]
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    with Display(Console(file=screen), False) as display:
        for name, tags, seconds in (("Plan", [], 9), ("Reboot", [], 30), ("Time", ["timed"], 99), ("End", [], 0)):
            display.tell({"event": "task", "role": "any", "name": name, "tags": tags})
            now[0] += seconds
    assert screen.getvalue() == "  Reboot: 30 s, of 39 s so far\n"


def test_attempts_that_a_resumed_run_had_spent_are_not_counted_as_done(tmp_path):
    stored, screen = stored_run(tmp_path, lambda _: [measurement(clock_step_ns=10**9)] * 3), io.StringIO()
    with Display(Console(file=screen), False, stored.path, plan_blocks(stored.record.campaign)) as display:
        display.tell({"event": "task", "role": "tester", "name": "Time the frames", "tags": ["timed"]})
    assert screen.getvalue() == ""


def test_a_terminal_that_cannot_draw_the_bar_gets_lines(tmp_path):
    stored, screen = stored_run(tmp_path), io.StringIO()
    console = Console(file=screen, force_terminal=True, _environ={"TERM": "dumb"})
    with Display(console, False, stored.path, plan_blocks(stored.record.campaign)) as display:
        display.tell({"event": "task", "role": "tester", "name": "Time the frames", "tags": ["timed"]})
    assert "[2/2]" in screen.getvalue()


def test_plan_tells_the_reboots_of_one_node_that_plays_both_parts(tmp_path):
    planned = json.loads(output("plan", "quick", "-i", "example-lab", "--json"))
    assert planned["reboots"] == {"baseline-1": 0, "tuned-1": 0}
    changes = sum(a["profile"] != b["profile"] for a, b in itertools.pairwise(planned["trials"]))
    assert changes > 0
    (tmp_path / "hosts.ini").write_text("[compute]\nboth\n[tester]\nother\n")
    assert f"both: {changes} reboots between its blocks" in output("plan", "quick", "-i", tmp_path / "hosts.ini")
