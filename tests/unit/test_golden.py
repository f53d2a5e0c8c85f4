"""What programs read of us: plans, the schema, trial ids and summaries. Fields may be added, and nothing else may move.

To take an intended change, run this module with VCPE_REWRITE_EXPECTED=1, and read the diff.
"""

import json
import os

import pytest

import vcpe
from support import FIXTURES
from support.cli import output
from support.trees import assert_keeps
from vcpe.resources import shipped_campaigns
from vcpe.wan.reporting import report_of

STORED = sorted(path.parent for path in FIXTURES.glob("format-*/*/run.json"))
CAMPAIGNS = shipped_campaigns() | {path.stem: path for path in FIXTURES.glob("format-*/*.yml")}


def golden(name, found):
    """A line for each member of a list or a mapping at the top, so that a diff can be read."""

    def lines(value):
        if isinstance(value, list) and value:
            return "[\n" + ",\n".join(json.dumps(it, ensure_ascii=False) for it in value) + "\n]"
        return json.dumps(value, ensure_ascii=False, indent=1 if name == "schema" else None)

    path = FIXTURES / f"golden/{name}.json"
    if os.environ.get("VCPE_REWRITE_EXPECTED"):
        path.write_text("{\n" + ",\n".join(f'"{key}": {lines(it)}' for key, it in found.items()) + "\n}\n", "utf-8")
    return json.loads(path.read_bytes())


@pytest.mark.parametrize("name", sorted(CAMPAIGNS))
def test_a_campaigns_plan_and_its_trial_ids(name):
    plan = json.loads(output("plan", CAMPAIGNS[name], "--json"))
    ids = [
        " ".join(map(str, [it["id"], it["round"], it["profile"], it["topology"], it["frame"], *it["factors"].values()]))
        for it in plan["trials"]
    ]
    found = plan | {"trials": plan["trials"][:8], "ids": ids}
    assert_keeps(found, golden(f"plan-{name}", found))


def test_the_schema():
    found = json.loads(output("schema"))
    assert_keeps(found, golden("schema", found))


@pytest.mark.parametrize("folder", STORED, ids=lambda path: path.name)
def test_a_stored_runs_summary(folder):
    found = report_of(vcpe.load_run(folder)).summary.plain()
    assert_keeps(found, golden(f"summary-{folder.name}", found))
