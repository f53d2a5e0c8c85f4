import base64
import csv
import re
import shutil
from dataclasses import replace
from html import escape
from typing import get_args
from xml.etree import ElementTree

import pytest

from support.lab import VCPE, succeed
from support.samples import dead, measurement, steady, stored_run, stream
from vcpe.analysis.soaks import soak_maxima
from vcpe.errors import LabError
from vcpe.measure.soak import Soak
from vcpe.report import build
from vcpe.report.hosts import RUNTIME_WORDS
from vcpe.spec.host_vars import RuntimeName
from vcpe.store.inputs import open_campaign
from vcpe.text import markdown_text
from vcpe.wan.reporting import report_of

DELAYS = {"baseline": 200_000, "tuned": 24_000}
NAMES = ["<script>alert(1)</script>", "{{ 7*7 }}", "=1+1", "a|b $x^$"]


def files(run):
    build.write_files(report_of(run), run.path)
    return {path.name: path.read_text() for path in run.path.glob("*.*")}


def test_the_first_screen_gives_the_result_and_what_really_ran(tmp_path):
    written = files(stored_run(tmp_path, lambda trial: [steady(DELAYS[trial.profile])], repetitions=3))
    for page in (written["report.html"].split("<figure>")[0], written["report.md"].split("## Results")[0]):
        assert "Against baseline, tuned cut mean latency by 88 %." in page
        assert "userspace datapath" in page
        assert "do not reproduce the BT and Intel study" in page
        assert "tester and r1 shared CPU 0" in page
        assert "The router is one of the knobs" in page
    chart = base64.b64decode(re.search(r"svg\+xml;base64,([^\"]+)", written["report.html"])[1])
    labels = {element.text for element in ElementTree.fromstring(chart).iter("{http://www.w3.org/2000/svg}text")}
    assert {"Mean latency, 1 router", "200", "24.0"} <= labels
    assert not re.search(r"(src|href)=\"(?!data:|#)", written["report.html"])


def test_reports_depend_on_the_folder_alone(tmp_path):
    run = stored_run(tmp_path)
    copy = shutil.copytree(run.path, tmp_path / "elsewhere/run")
    succeed("env", "PYTHONHASHSEED=1", "TZ=NZST-12", VCPE, "report", copy, cwd=copy)
    written = files(run)
    assert set(written) == {"run.json", "summary.json", "results.csv", "junit.xml", "report.md", "report.html"}
    assert written == {path.name: path.read_text() for path in copy.glob("*.*")}


def test_names_stay_text_in_every_output(tmp_path):
    written = files(stored_run(tmp_path, name=NAMES[0], profiles=[{"name": n, "base": "tuned"} for n in NAMES]))
    assert "<script" not in written["report.html"]
    assert "{{ 7*7 }}" in written["report.html"]
    assert r"| \<script\>alert(1)\</script\> |" in written["report.md"]
    assert r"| a\|b \$x^\$ |" in written["report.md"]
    rows = csv.DictReader(written["results.csv"].splitlines())
    assert [row["profile"] for row in rows] == [NAMES[0], NAMES[1], "'=1+1", NAMES[3]]
    assert [case.get("name") for case in ElementTree.fromstring(written["junit.xml"]).iter("testcase")] == NAMES


@pytest.mark.parametrize("name", ["branch", "Chain 2", "chain-99", *NAMES])
def test_a_topology_is_shown_by_its_own_name(tmp_path, name):
    run = stored_run(tmp_path, topologies=["chain"])
    campaign = run.record.campaign
    named = campaign.model_copy(update={"topologies": (campaign.topologies[0].model_copy(update={"name": name}),)})
    trials = [trial.model_copy(update={"topology": name}) for trial in run.trials]
    written = files(replace(run, record=run.record.model_copy(update={"campaign": named}), trials=trials))
    page = written["report.html"]
    assert f'alt="Mean latency, {escape(name)}"' in page
    assert f", {escape(name)}<br>kernel" in page
    assert (page.count("<strong>r2</strong>"), page.count("<script")) == (2, 0)
    assert f"| {markdown_text(name)} | 256 | tuned |" in written["report.md"]


def test_a_campaigns_own_topology_is_reported_beside_a_short_form(tmp_path):
    run = stored_run(tmp_path, topologies=["chain", {"name": "branch", "functions": ["router", "router"]}])
    titles = re.findall('alt="Mean latency, ([^"]+)"', files(run)["report.html"])
    assert titles == ["2 routers", "branch"]


def test_each_runtime_has_its_words():
    assert set(RUNTIME_WORDS) == set(get_args(RuntimeName))


def test_a_cell_with_no_valid_trial_is_shown_and_fails(tmp_path):
    run = stored_run(tmp_path, lambda trial: [steady(7_000_000, skipped=500 * (trial.profile == "tuned"))])
    written = files(run)
    assert re.search(r"7,000</td><td>upstream: the tester skipped 50.0%", written["report.html"])
    assert len(ElementTree.fromstring(written["junit.xml"]).findall(".//failure")) == 1
    with pytest.raises(LabError, match="no valid trial in which frames arrived for single/256/tuned"):
        build.require_sound(run, report_of(run).summary, complete=True, strict=False)


def test_a_device_that_forwards_nothing_fails_the_run_without_any_gate(tmp_path):
    run = stored_run(tmp_path, lambda trial: [dead()])
    with pytest.raises(LabError, match="no valid trial in which frames arrived"):
        build.require_sound(run, report_of(run).summary, complete=True, strict=False)


def test_a_run_with_no_trial_still_reports(tmp_path):
    assert "0 of 2 trials gave a valid result" in files(stored_run(tmp_path, lambda _: []))["report.html"]


def test_a_worse_maximum_is_in_the_verdict_and_the_studys_findings_are_judged(tmp_path):
    def attempts(trial):
        delays = {"baseline": [200_000] * 99 + [300_000], "tuned": [20_000] * 99 + [900_000 + trial.round]}
        return [measurement(stream("upstream", delays[trial.profile]), stream("downstream", [10_000]))]

    page = files(stored_run(tmp_path, attempts, repetitions=3))["report.md"]
    assert "Its worst frame was later: 900 µs against 300 µs." in page
    assert "| Mean latency | 1 router | 38–74 % lower | 86 % lower | held |" in page
    assert "| Maximum latency at 256 bytes | 1 router | 6× lower | 3.00× as high | did not hold |" in page
    assert "| Mean latency | 2 routers | 34–66 % lower | – | not run |" in page


def test_a_soak_is_set_against_its_own_first_five_minutes(tmp_path):
    soak = Soak()
    for minute in range(60):
        soak.add(steady({3: 400_000, 40: 9_000_000}.get(minute, 50_000)))
    run = stored_run(tmp_path, lambda _: [soak.so_far()], profiles="tuned", duration="1 h")
    (found,) = soak_maxima(run)
    assert (found.short_s, found.short_ns, found.whole_ns) == (300, 400_000, 9_000_000)
    assert 'alt="Maximum latency, 1 router, 256"' in files(run)["report.html"]


def test_a_run_folder_stands_for_its_campaign(tmp_path):
    run = stored_run(tmp_path, control=True, seed=7)
    assert f"vcpe run ./{run.path.name} -i local" in files(run)["report.html"]
    assert open_campaign(str(run.path)) == run.record.campaign
