"""Real runs that a release stored, with their campaign files. Each must open, whole and unedited, for good."""

import csv
import json
import shutil

import pytest

import vcpe
from support import ROOT
from support.lab import VCPE, succeed, summary
from vcpe.campaign.loader import load_campaign
from vcpe.store.admission import due_blocks
from vcpe.store.records import FORMAT

FIXTURES = ROOT / "tests/fixtures"
RUNS = pytest.mark.parametrize(
    "stored", sorted(path.parent for path in FIXTURES.glob("format-*/*/run.json")), ids=lambda path: path.name
)


def leaves(tree, path=()):
    """Each value by its path, so that a later release may add fields."""
    if not isinstance(tree, dict | list):
        return {path: tree}
    members = tree.items() if isinstance(tree, dict) else enumerate(tree)
    return {key: leaf for name, member in members for key, leaf in leaves(member, (*path, name)).items()}


def assert_keeps(later, earlier):
    old, new = leaves(earlier), leaves(later)
    assert {path: new.get(path, "gone") for path in old} == pytest.approx(old)


def test_each_format_has_runs():
    assert {path.parts[-3] for path in FIXTURES.glob("*/*/run.json")} == {f"format-{n + 1}" for n in range(FORMAT)}


@RUNS
def test_every_stored_value_loads(stored):
    run = vcpe.load_run(stored)
    files = [stored / "run.json", *sorted(stored.glob("trials/*")), *sorted(stored.glob("calibrations/*"))]
    for file, record in zip(files, [run.record, *run.trials, *run.calibrations], strict=True):
        assert_keeps(record.plain(), json.loads(file.read_text()))


@RUNS
def test_the_report_is_rebuilt_with_the_same_figures(stored, tmp_path):
    folder = shutil.copytree(stored, tmp_path / "run", ignore=shutil.ignore_patterns("summary.json", "results.csv"))
    succeed(VCPE, "report", folder)
    assert_keeps(summary(folder), summary(stored) | {"caveats": []})
    assert_keeps(*(list(csv.DictReader((it / "results.csv").read_text().splitlines())) for it in (folder, stored)))
    for page in ("report.html", "report.md", "junit.xml"):
        assert summary(stored)["cells"][0]["profile"] in (folder / page).read_text()


@RUNS
def test_its_campaign_file_still_resumes_it(stored):
    assert due_blocks(stored, load_campaign(stored.with_suffix(".yml")), resume=True) == []
