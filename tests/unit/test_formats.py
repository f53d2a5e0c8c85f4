"""Real runs that a release stored, with their campaign files. Each must open, whole and unedited, for good.

Their measured figures never change. What is said of them may, and is pinned in tests/fixtures/expected.
To rewrite those files, run this module with VCPE_REWRITE_EXPECTED=1, and read the diff.
"""

import csv
import json
import os
import shutil

import pytest

import vcpe
from support import FIXTURES
from support.cli import call
from support.lab import summary
from support.trees import assert_keeps, leaves
from vcpe.analysis.environment import differences
from vcpe.analysis.summary import Summary
from vcpe.records.run import FORMAT, Environment
from vcpe.report import checks
from vcpe.spec.loader import load_campaign
from vcpe.spec.metrics import HEADLINES
from vcpe.store.admission import due_blocks
from vcpe.wan.reporting import report_of

STORED = sorted(path.parent for path in FIXTURES.glob("format-*/*/run.json"))
# The keys of a summary that hold wording or a judgement, at any depth.
SAID = {"caveats", "environment", "verdict", "labels", "control", "place", "loop"}
SAID |= {"state", "reason", "title", "test", "outcome", "cases", "points_to_failure", "needs_rounds", "rounds_needed"}


@pytest.fixture(scope="module", params=STORED, ids=lambda path: path.name)
def stored(request):
    return request.param


@pytest.fixture(scope="module")
def rebuilt(stored, tmp_path_factory):
    """The folder, and the command's outcome."""
    derived = shutil.ignore_patterns("summary.json", "results.csv")
    folder = shutil.copytree(stored, tmp_path_factory.mktemp("stored") / stored.name, ignore=derived)
    return folder, call("report", folder)


def by_subject(found):
    """A later release may compare more metrics, so a comparison is known by its subject and not by its place."""

    def name(it):
        return json.dumps([it[key] for key in ("topology", "frame", "factors", "candidate", "metric")])

    return found | {kind: {name(it): it for it in found[kind]} for kind in ("comparisons", "sampling_costs")}


def said(folder, done):
    found = summary(folder)
    parsed, run = Summary(**found), vcpe.load_run(folder)

    def subject(it, *more):
        return ", ".join(map(str, [it["topology"], it["frame"], *it["factors"].values(), *(it[key] for key in more)]))

    def judged(it):
        return ", ".join([it["verdict"], *it.get("labels", ())])

    ratios = ("comparisons", "knob_effects", "sampling_costs")
    return {
        "exit code": done.returncode,
        "first screen": [line.text for line in report_of(run).first_screen],
        "caveats": found["caveats"],
        **{
            kind: [
                f"{subject(it, 'candidate', 'metric')}: {judged(it)}" for it in found[kind] if it["metric"] in HEADLINES
            ]
            for kind in ratios
        },
        "loss_comparisons": [f"{subject(it, 'candidate')}: {judged(it)}" for it in found["loss_comparisons"]],
        "gates": [f"{checks.state_text(check)} {checks.check_text(check)}" for check in parsed.gates],
        "control": found["control"],
        "findings": [f"{it['title']} {it['test']} {it['outcome']}" for it in (found["wan"] or {}).get("findings", ())],
        "places": [loss["place"] for cell in found["cells"] for loss in cell["losses"]],
        "floor": found["floor"]["loop"],
    }


def test_each_format_has_runs_and_each_run_its_expected_file():
    assert {path.parent.name for path in STORED} == {f"format-{n + 1}" for n in range(FORMAT)}
    assert {path.stem for path in FIXTURES.glob("expected/*")} == {f"{it.parent.name}-{it.name}" for it in STORED}


def test_every_stored_value_loads(stored):
    run = vcpe.load_run(stored)
    files = [stored / "run.json", *sorted(stored.glob("trials/*")), *sorted(stored.glob("calibrations/*"))]
    for file, record in zip(files, [run.record, *run.trials, *run.calibrations], strict=True):
        assert_keeps(record.plain(), json.loads(file.read_text()))


def test_the_report_is_rebuilt_with_the_same_figures(stored, rebuilt):
    folder, _ = rebuilt
    assert_keeps(by_subject(summary(folder)), by_subject(summary(stored)), but=SAID | {"format"})
    assert_keeps(*(list(csv.DictReader((it / "results.csv").read_text().splitlines())) for it in (folder, stored)))
    for page in ("report.html", "report.md", "junit.xml"):
        assert summary(stored)["cells"][0]["profile"] in (folder / page).read_text()


def test_its_environment_has_not_changed(stored, rebuilt):
    old, new = (Environment(**summary(folder)["environment"]) for folder in (stored, rebuilt[0]))
    assert (differences(old, new), set(leaves(old.plain())) - set(leaves(new.plain()))) == ([], set())


def test_its_wording_and_verdicts_are_the_expected_ones(stored, rebuilt):
    path, found = FIXTURES / f"expected/{stored.parent.name}-{stored.name}.json", said(*rebuilt)
    if os.environ.get("VCPE_REWRITE_EXPECTED"):
        path.write_text(json.dumps(found, indent=1, ensure_ascii=False) + "\n", "utf-8")
    assert found == json.loads(path.read_bytes())


def test_its_campaign_file_still_resumes_it(stored):
    assert due_blocks(stored, load_campaign(stored.with_suffix(".yml")), resume=True) == []
