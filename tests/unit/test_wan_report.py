"""No way to a WAN's summary or report may lose the WAN's part."""

import json
import shutil

import pytest

import vcpe
from support import FIXTURES
from support.cli import output
from vcpe.analysis.summary import find_sides, summarise
from vcpe.history.digest import Digest, Outline, read_summary
from vcpe.report.contents import Report


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FIXTURES / "format-1/simulated", tmp_path / "run")


def test_a_report_refuses_a_summary_without_the_wan(folder):
    run = vcpe.load_run(folder)
    with pytest.raises(ValueError, match="lacks its WAN"):
        Report(run, summarise(run, find_sides(run)), [], [])


def test_a_history_rebuilds_what_the_report_would_have_stored(folder):
    rebuilt = read_summary(folder, Digest)
    output("report", folder)
    assert rebuilt == Digest.model_validate_json((folder / "summary.json").read_bytes())


@pytest.mark.parametrize("field", ["caveats", "wan"])
def test_a_history_cannot_read_what_it_could_not_rebuild(folder, field):
    with pytest.raises(ValueError, match=f"{field}\n  Field required"):
        read_summary(folder, type("Greedy", (Outline,), {"__annotations__": {field: object}}))


def test_the_pages_show_the_study_and_the_assumptions_and_no_chain(folder):
    record = json.loads((folder / "run.json").read_bytes())
    record["campaign"]["wan"] |= {"study": "diffserv", "assumptions": ["<b>ours</b>"]}
    (folder / "run.json").write_text(json.dumps(record))
    told = output("report", folder)
    page, markdown = ((folder / f"report.{kind}").read_text() for kind in ("html", "md"))
    for text in (told, page, markdown):
        assert "Of 4 findings: 4 not run." in text
        assert "EF waits less than BE" in text
        assert "The device lost" not in text
        assert "at no hop that counters show" not in text
    assert "<li>&lt;b&gt;ours&lt;/b&gt;</li>" in page
    assert "The study is by Willrich" in page
    assert "## Findings of Willrich" in markdown
    assert 'class="diagram"' not in page
