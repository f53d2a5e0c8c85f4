"""Each command that writes or removes files, in folders that also hold a person's own."""

import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest

import vcpe
from support.cli import call, output
from support.lab import VCPE, background
from support.samples import START, campaign_file, night
from vcpe.analysis.two_runs import as_accepted
from vcpe.cli import runs
from vcpe.history import folder as history
from vcpe.history.trend import find_trend
from vcpe.store.files import write_atomically

MINE = "my own notes\nin two lines\n"
NAME = "20240301T235000Z-nightly"
SLOWDOWN = {"metric": "latency_mean", "max_slowdown": "20 %"}


def tree(folder):
    return {
        str(path.relative_to(folder)): str(path.readlink())
        if path.is_symlink()
        else path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }


@pytest.fixture(scope="module")
def a_run(tmp_path_factory):
    return night(tmp_path_factory.mktemp("run"), 0, gates=SLOWDOWN)


@pytest.fixture
def kept(a_run, tmp_path):
    """A history of one night, which is 50 days old."""
    run = shutil.copytree(a_run, tmp_path / "history" / NAME)
    history.begin_night(run, history.Note(started=datetime.now(UTC) - timedelta(50), failure=None))
    return run.parent


@pytest.fixture
def nightly(a_run, monkeypatch):
    """A night that measures nothing, and copies a run."""
    monkeypatch.setattr(runs, "_measure", lambda *given, **_: shutil.copytree(a_run, given[4]))
    return lambda folder: call("nightly", a_run, "--history", folder, "--keep-days", 30, "--min-free-mb", 0)


def move_away(kept):
    (kept.parent / "archive").mkdir()
    moved = (kept / NAME).rename(kept.parent / "archive/moved")
    (kept / NAME).symlink_to(moved)


@pytest.mark.parametrize("has_nights", [False, True])
def test_accept_refuses_a_run_that_is_in_no_history(a_run, tmp_path, has_nights):
    shutil.copytree(a_run, tmp_path / "r1")
    (tmp_path / "accepted").write_text("mine\n")
    if has_nights:
        (tmp_path / "nights").mkdir()
        (tmp_path / "nights/r1.json").write_text('{"started": "2020-01-01T00:00:00Z"}')
    before, done = tree(tmp_path), call("accept", tmp_path / "r1")
    assert (done.returncode, "is in no history" in done.stderr, tree(tmp_path)) == (2, True, before)


@pytest.mark.parametrize("moved", [False, True])
@pytest.mark.parametrize("path", [f"history/{NAME}", "history/latest", "history/best", "link", "linked/latest"])
def test_accept_names_the_night_in_its_history_through_any_link(kept, tmp_path, path, moved):
    for link, target in {"history/best": "latest", "link": kept / "latest", "linked": "history"}.items():
        (tmp_path / link).symlink_to(target)
    if moved:
        move_away(kept)
    before = tree(tmp_path)
    assert output("accept", path, cwd=tmp_path) == f"Later nights in {kept} are held against {NAME}.\n"
    assert tree(tmp_path) == before | {"history/accepted": f"{NAME}\n".encode()}


def test_accept_takes_a_run_that_was_put_in_the_history_and_replaces_only_its_own_file(a_run, kept):
    (kept / "accepted").write_text("a night that is gone\n")
    output("accept", ".", cwd=shutil.copytree(a_run, kept / "by hand"))
    assert (kept / "accepted").read_text() == "by hand\n"
    (kept / "accepted").write_text(MINE)
    assert (call("accept", kept / NAME).returncode, (kept / "accepted").read_text()) == (2, MINE)


@pytest.mark.parametrize("kind", ["file", "line", "folder", "link", "broken link"])
@pytest.mark.parametrize("name", ["accepted", "latest", "nights", "trend.html", "trend.json"])
def test_nightly_refuses_a_folder_where_a_name_of_its_own_is_taken(nightly, tmp_path, name, kind):
    path = tmp_path / name
    if kind in ("file", "line"):
        path.write_text(MINE if kind == "file" else "mine")
    elif kind == "broken link":
        path.symlink_to("unmounted")
    else:
        (folder := path if kind == "folder" else tmp_path / "mine").mkdir()
        (folder / "mine.json").write_text('{"started": "2020-01-01T00:00:00Z"}')
        if kind == "link":
            path.symlink_to("mine")
    before, done = tree(tmp_path), nightly(tmp_path)
    assert (done.returncode, name in done.stderr, "my own" in done.stderr, tree(tmp_path)) == (2, True, False, before)


def test_a_night_replaces_its_own_files_and_leaves_the_others(nightly, kept):
    output("trend", kept)
    (kept / "notes.txt").write_text(MINE)
    assert nightly(kept).returncode == 0
    tonight = (kept / "latest").resolve().name
    own = {"accepted", "latest", "nights", "trend.html", "trend.json", tonight}
    assert ({path.name for path in kept.iterdir()}, tonight != NAME) == ({*own, "notes.txt"}, True)
    assert (kept / "accepted").read_text() == f"{tonight}\n"
    assert [it["run"] for it in json.loads((kept / "trend.json").read_text())["nights"]] == [tonight]


def test_a_history_whose_nights_were_all_removed_goes_on(kept):
    history.prune(kept, 30, None)
    assert (tree(kept), history.prepare(kept)) == ({"latest": NAME, "nights": False}, None)


@pytest.mark.parametrize("name", ["trend.html", "trend.json"])
def test_trend_does_not_replace_a_file_that_it_did_not_write(a_run, tmp_path, name):
    shutil.copytree(a_run, tmp_path / "r1")
    (tmp_path / name).write_text('{"format": 1}' if name.endswith("json") else "<!DOCTYPE html><title>Mine</title>")
    before, done = tree(tmp_path), call("trend", tmp_path)
    assert (done.returncode, f"has {name}, which vcpe did not" in done.stderr, tree(tmp_path)) == (2, True, before)


def test_pruning_leaves_what_a_person_put_in_a_nights_folder(kept):
    for name in ("switch.pcap", "trials/why.json", ".film.partial"):
        (kept / NAME / name).write_text(MINE)
    history.prune(kept, 30, None)
    assert set(tree(kept / NAME)) == {"switch.pcap", "trials", "trials/why.json", ".film.partial"}
    assert history.read_notes(kept) == {}


def test_pruning_leaves_a_folder_that_only_has_a_nights_name(kept):
    (kept / NAME / "run.json").unlink()
    before = tree(kept / NAME)
    history.prune(kept, 30, None)
    assert (tree(kept / NAME), len(before)) == (before, 7)


def test_the_accepted_night_is_kept_under_any_name(kept):
    (kept / "best").symlink_to(NAME)
    (kept / "accepted").write_text("best\n")
    before = tree(kept)
    history.prune(kept, 30, history.prepare(kept))
    assert tree(kept) == before


def test_a_night_that_was_moved_and_linked_back_is_read_once_and_only_its_link_expires(nightly, kept, tmp_path):
    move_away(kept)
    archived = tree(tmp_path / "archive")
    assert [(it.run, it.state) for it in find_trend(kept).findings.nights] == [(NAME, "passed")]
    assert nightly(kept).returncode == 0
    assert (tree(tmp_path / "archive"), (kept / NAME).is_symlink(), NAME in history.read_notes(kept)) == (
        archived,
        False,
        False,
    )


def noted(kept, day, **keys):
    run = night(kept, day, **{"name": "nightly", "gates": SLOWDOWN} | keys)
    history.begin_night(run, history.Note(started=START + timedelta(day), failure=None))
    return run


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"gates": [SLOWDOWN, {"metric": "pdv", "min": "1 s"}]}, "It failed gate 2 (pdv min)."),
        ({"name": "quick", "duration": "1 s"}, "another campaign than the job's: it differs from night-0 in trial."),
        ({}, "It is incomplete: only 5 of 6 trials gave a valid result."),
    ],
)
def test_accept_says_why_it_refuses_a_night(tmp_path, keys, words):
    output("accept", noted(tmp_path, 0))
    run = noted(tmp_path, 1, **keys)
    if not keys:
        next(run.glob("trials/*")).unlink()
    done = call("accept", tmp_path / "latest")
    assert (done.returncode, words in done.stderr, (tmp_path / "accepted").read_text()) == (2, True, "night-0\n")


def test_accept_takes_a_slower_night_and_follows_a_campaign_that_was_edited(tmp_path):
    first = noted(tmp_path, 0)
    slower = noted(tmp_path, 1, tuned_us=90, accepted=as_accepted(vcpe.load_run(first)))
    assert call("report", slower).returncode == 1
    output("accept", slower)
    output("accept", noted(tmp_path, 2, duration="1 s"))
    assert "is of another campaign" in call("accept", first).stderr


def test_two_reports_of_one_run_at_once_both_succeed(a_run, tmp_path):
    run = shutil.copytree(a_run, tmp_path / "run")
    with background(VCPE, "report", run) as one, background(VCPE, "report", run) as other:
        assert [it.communicate(timeout=120)[1] for it in (one, other)] == ["", ""]
    assert (one.returncode, other.returncode, list(run.glob(".*"))) == (0, 0, [])
    assert (run / "report.html").read_text().rstrip().endswith("</html>")


def test_on_github_the_verdict_is_the_jobs_summary(nightly, kept, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(page := tmp_path / "summary.md"))
    page.write_text("An earlier step.\n")
    nightly(kept)
    gate = {"metric": "latency_mean", "max": "100 us"}
    call("report", night(tmp_path / "other", 0, gates=gate, name="<b>", label="*new*"))
    for words in ("An earlier step.", "### Trend", r"### \<b\>: \*new\*", "- SLA met by tuned, missed", "exits with 1"):
        assert words in page.read_text()


def test_a_bad_label_is_refused_before_the_history_changes(a_run, kept):
    before, done = tree(kept), call("nightly", a_run, "--history", kept, "--label", "two\nlines")
    assert (done.returncode, "The label must be one line" in done.stderr, tree(kept)) == (2, True, before)
    done = call("run", "-o", kept / NAME, "--resume", "--label", "new")
    assert (done.returncode, "began with another label" in done.stderr, tree(kept)) == (2, True, before)


def test_no_writer_follows_a_link_or_takes_over_a_partial_file(a_run, tmp_path):
    (mine := tmp_path / "mine").write_text(MINE)
    run, new = shutil.copytree(a_run, tmp_path / "run"), tmp_path / "new"
    new.mkdir()
    links = [run / ".summary.json.partial", tmp_path / ".trend.json.partial", new / ".campaign.yml.partial"]
    for link in (*links, run / "report.md"):
        link.symlink_to(mine)
    for arguments in (("report", run), ("trend", tmp_path), ("init", new)):
        output(*arguments)
    assert (mine.read_text(), [link.readlink() for link in links]) == (MINE, [mine] * 3)
    assert "tuned" in (run / "report.md").read_text()


def test_init_takes_a_broken_link_for_a_file_that_exists(tmp_path):
    (tmp_path / "inventory").symlink_to("unmounted")
    assert (call("init", tmp_path).returncode, tree(tmp_path)) == (2, {"inventory": "unmounted"})


def test_a_written_file_has_the_usual_permissions(tmp_path):
    write_atomically(tmp_path / "ours", "")
    assert (tmp_path / "ours").stat().st_mode == campaign_file(tmp_path).stat().st_mode
