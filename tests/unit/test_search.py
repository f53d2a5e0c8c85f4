import itertools

import pytest

from support.samples import campaign_file, measurement, port, stored_run, stream
from vcpe.analysis.summary import summarise
from vcpe.errors import LabError
from vcpe.measure.search import search
from vcpe.report import build
from vcpe.spec.loader import load_campaign
from vcpe.spec.plan import plan_blocks
from vcpe.wan.reporting import report_of

KEYS = {"rate": None, "search": {"max": "1 Mpps", "duration": "1 s", "loads": ["50 %", "90%"]}}


def path(device_pps, tester_pps=1e9):
    def measure(traffic):
        slots = round(traffic.streams[0].pps)
        sent = min(slots, int(tester_pps))
        received = min(sent, int(device_pps))
        counts = {"slots": slots, "skipped": slots - sent, "sent": sent, "received": received, "lost": sent - received}
        return measurement(stream("upstream", **counts), stream("downstream", **counts))

    return measure


@pytest.fixture
def trials(tmp_path):
    return plan_blocks(load_campaign(campaign_file(tmp_path, **KEYS)))[0].trials


def test_a_search_comes_before_the_shares_of_its_rate(trials):
    first, *later = trials
    assert (first.search.min_pps, first.traffic.streams[0].pps, first.traffic.duration_s) == (1000, 1e6, 1)
    assert {(it.share.search_id, it.share.load, it.factors["load"]) for it in later} == {
        (first.id, 0.5, "50 %"),
        (first.id, 0.9, "90 %"),
    }


@pytest.mark.parametrize(
    ("device_pps", "tester_pps", "found_pps", "limit"),
    [
        (123_456, 1e9, 123_456, "device"),
        (123_456, 300_000, 123_456, "device"),
        (500_000, 200_000, 200_000, "tester"),
        (5e6, 1e9, 1e6, "max"),
        (10, 1e9, None, "device"),
        (5e6, 10, None, "tester"),
    ],
)
def test_it_finds_the_rate_and_what_limits_it(trials, device_pps, tester_pps, found_pps, limit):
    result = search(path(device_pps, tester_pps), trials[0].traffic, trials[0].search).search
    for found in (result.ndr, result.pdr):
        assert (found.pps, found.limit) == (found_pps and pytest.approx(found_pps, rel=0.01), limit)
    assert not found_pps or result.ndr.pps <= found_pps


def test_a_rate_is_judged_by_its_worse_direction_and_by_discarded_steps_too(trials):
    def one_way(traffic):
        slots = round(traffic.streams[0].pps)
        counts = {"slots": slots, "sent": slots}
        return measurement(stream("upstream", **counts, lost=max(0, slots - 100_000)), stream("downstream", **counts))

    exact = trials[0].search.model_copy(update={"width": 0.001})
    assert search(one_way, trials[0].traffic, exact).search.pdr.pps == pytest.approx(100_450, abs=60)

    turns = itertools.cycle([{"skipped": 10**6, "lost": 1}, {}])

    def lossy_at_first(traffic):
        return measurement(stream("upstream", **next(turns) if traffic.streams[0].pps > 5000 else {}))

    result = search(lossy_at_first, trials[0].traffic, trials[0].search).search
    assert (result.ndr.limit, result.pdr.limit) == ("device", "max")


def test_a_gateway_that_stops_answering_ends_the_search(trials):
    with pytest.raises(LabError, match="the LAN gateway did not answer ARP"):
        search(lambda _: measurement(lan=port(resolved=False)), trials[0].traffic, trials[0].search)


def test_the_report_keeps_searches_apart_from_cells_and_says_tester_limited(tmp_path):
    def attempts(trial):
        device = path(50_000) if trial.profile == "baseline" else path(5e6, 200_000)
        return [search(device, trial.traffic, trial.search) if trial.search else measurement()]

    run = stored_run(tmp_path, attempts, **KEYS)
    found = summarise(run)
    assert (found.valid_trials, found.planned_trials, len(found.cells), len(found.searches)) == (6, 6, 4, 2)
    assert {it.factors.get("load", it.metric) for it in found.comparisons} == {"50 %", "90 %", "ndr", "pdr"}
    assert any("tester-limited for tuned:" in caveat for caveat in found.caveats)
    assert not any("The device lost" in caveat for caveat in found.caveats)
    build.write_files(report := report_of(run), run.path)
    build.require_sound(run, report.summary, complete=True, strict=True)
    assert all("tester-limited" in (run.path / name).read_text() for name in ("report.html", "report.md"))
