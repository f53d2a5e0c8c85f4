"""A campaign's named streams and its functions: reading them, and judging each stream alone."""

import csv
import io
import re

import pytest

from support.cli import output
from support.hosts import EXISTING, host_vars
from support.samples import campaign_file, dated, measurement, stored_run, stream
from vcpe.analysis.summary import summarise
from vcpe.analysis.two_runs import as_accepted, compare_runs
from vcpe.errors import InputError
from vcpe.history.trend import find_trend
from vcpe.precheck.rack import check_plan, check_rate
from vcpe.records.node_view import HopLoss, NodeView
from vcpe.report.checks import subject_text
from vcpe.report.contents import chain_report
from vcpe.report.exports import results_csv
from vcpe.report.ratios import headline_ratios
from vcpe.spec.functions import Firewall, Nat, PlainRouter, Shaper
from vcpe.spec.loader import load_campaign
from vcpe.spec.plan import plan_blocks

STREAMS = {
    "voice": {"frame": "g711", "rate": "20 calls", "dscp": "EF"},
    "bulk": {"frame": 1230, "rate": "10 Mbps", "direction": "upstream", "flows": 50, "spacing": "poisson"},
}
KEYS = {"frames": None, "rate": None, "streams": STREAMS}
TESTER = host_vars("tester", is_node=False, is_tester=True)


def load(folder, **keys):
    return load_campaign(campaign_file(folder, **KEYS | keys))


def bulk(**keys):
    return {"streams": STREAMS | {"bulk": STREAMS["bulk"] | keys}}


def chain(*functions):
    return {"topologies": {"name": "branch", "functions": list(functions)}}


def test_a_trial_sends_every_stream_and_each_listed_rate_has_its_cells(tmp_path):
    trials = plan_blocks(load(tmp_path, **bulk(rate=["10 Mbps", "500 pps"])))[0].trials
    sent = {
        it.key[1]: [(each.way, each.pps, each.dscp, each.flows, each.spacing) for each in it.traffic.streams]
        for it in trials
    }
    calls = [(f"voice {way}", 1000, 46, 20, "even") for way in ("upstream", "downstream")]
    assert sent == {
        "voice+bulk, bulk rate 10 Mbit/s": [*calls, ("bulk upstream", 1000, 0, 50, "poisson")],
        "voice+bulk, bulk rate 500 pps": [*calls, ("bulk upstream", 500, 0, 50, "poisson")],
    }
    assert re.search(r"bulk rate 500 pps +1,500 +1,000", output("plan", tmp_path / "campaign.yml"))


def test_functions_come_in_any_order_and_with_their_settings(tmp_path):
    shaper = {"shaper": {"rate": "20 Mbps", "upstream": "2 Mbit/s", "queue": 128}}
    given = chain(shaper, "NAT", {"firewall": {"rules": 7, "flows": 99, "expiry": "1 min"}}, "router", {"firewall": {}})
    assert load(tmp_path, **given).topologies[0].functions == (
        Shaper(upstream_bps=2_000_000, downstream_bps=20_000_000, queue_frames=128),
        Nat(),
        Firewall(rules=7, flows=99, idle_s=60),
        PlainRouter(),
        Firewall(),
    )


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        ({"frames": 64}, 'frames cannot be set beside "streams". Give each stream its own'),
        ({"search": {"max": "1 Mbps"}}, 'search cannot be set beside "streams"'),
        ({"streams": None}, 'has no "frames". Add it, or "streams"'),
        ({"streams": ["voice"]}, "streams needs a name for each stream"),
        ({"streams": {"a b": STREAMS["voice"]}}, "is no name for a stream"),
        ({"streams": {"a": {"frame": 64}}}, 'has no "rate"'),
        ({"streams": {f"s{number}": STREAMS["voice"] for number in range(9)}}, "has 18, counting each direction"),
        (bulk(rate=["1 Mbps", "1000 kbps"]), "rate lists one twice"),
        (bulk(dscp="AF51"), "or a name such as EF"),
        ({"gates": {"metric": "loss", "streams": "video", "max": "0 %"}}, 'streams cannot be "video"'),
        (
            {"gates": {"metric": "loss", "streams": "Bulk", "direction": "downstream", "max": "0 %"}},
            "bulk goes only the other way",
        ),
        (bulk(ip=5), 'ip cannot be "5"'),
        (bulk(ip=6, frame=64), "Give 84 bytes or more"),
        (bulk(ip=6) | chain("nat"), "whose NAT carries no IPv6"),
        (bulk(ip=6) | chain({"firewall": {"rules": 1}}), "needs a rule for each IP version"),
        (chain("shaper"), "shaper needs a rate for each direction"),
        (chain({"shaper": {"rate": "100 pps"}}), "Give 1 Mbps to 10 Gbps"),
        (chain({"shaper": {"rate": "5 Mbps", "queue": 100}}), "Give 64 or 128"),
        (chain({"shaper": {"rate": "1 Mbps", "queue": 256}}), "may hold a frame for 3.1 s"),
        (chain({"nat": {}, "firewall": {}}), "needs one function in each item"),
        (chain({"nat": {"rules": 5}}), "rules is not a key of nat"),
        (chain("nat") | bulk(direction="both", flows=9000, rate="100 pps"), "a frame only every 90 s"),
    ],
)
def test_what_cannot_work_is_refused_with_its_line(tmp_path, keys, told):
    with pytest.raises(InputError, match=r"campaign.yml:\d+: .*" + re.escape(told)):
        load(tmp_path, **keys)


@pytest.mark.parametrize(("frame", "sizes"), [("g711", {238}), ("imix", {84, 594, 1518}), (84, {84})])
def test_an_ipv6_stream_has_room_for_its_header_and_gives_the_chain_its_addresses(tmp_path, frame, sizes):
    block = plan_blocks(load(tmp_path, **bulk(frame=frame, ip="IPv6")))[0]
    *calls, six = block.trials[0].traffic.streams
    assert (six.ip, set(six.sizes), six.is_call, calls[0].ip) == (6, sizes, frame == "g711", 4)
    assert six.wire_bps == pytest.approx(10e6)
    assert block.topology.placed[0][1].interfaces[0].address6 == "2001:2::2/64"
    assert not load(tmp_path).topologies[0].placed[0][1].has_ipv6


def test_limits_on_the_load_are_for_all_streams_together(tmp_path):
    blocks = plan_blocks(load(tmp_path))
    check_rate(blocks, 12e6, "the link carries")
    with pytest.raises(InputError, match="comes to 12 Mbit/s"):
        check_rate(blocks, 11e6, "the link carries")
    many = {f"s{number}": {"frame": 64, "rate": "5000 pps"} for number in range(8)}
    with pytest.raises(InputError, match="sends 40,000 pps"):
        check_plan([host_vars(**EXISTING), TESTER], plan_blocks(load(tmp_path, streams=many)))


def shaped_run(folder, voice_us=40, elsewhere=0, **keys):
    """The shaper drops half of the bulk, and 100 frames more in the warm-up. Tuned is five times faster with voice."""

    def attempts(trial):
        delay_ns = 1000 * (voice_us if trial.profile == "tuned" else 200) + trial.round
        calls = [stream(way, [delay_ns] * 1000, name="voice", dscp=46) for way in ("upstream", "downstream")]
        backup = stream("upstream", [90_000_000 + trial.round], name="bulk", lost=500 + elsewhere)
        losses = [HopLoss(direction="upstream", place="in router r1", frames=600, drops={"shaped": 600})]
        losses += [HopLoss(direction="upstream", place="in the switch", frames=elsewhere, drops={})] * bool(elsewhere)
        seen = measurement().model_copy(update={"streams": (*calls, backup)})
        return [(seen, NodeView(counters={"r1.drops.shaped": 600}, losses=losses))]

    return stored_run(folder, attempts, repetitions=3, **KEYS | keys)


def test_a_gate_judges_the_streams_that_it_names_and_otherwise_all(tmp_path):
    limits = [{"metric": "loss", "max": "0.1 %"}, {"metric": "latency_mean", "max": "1 ms"}]
    limits += [{"metric": "latency_mean", "max_ratio": 0.5}, {"metric": "mos", "min": 4.2}]
    gates = [it | {"profiles": "tuned"} | chosen for chosen in ({"streams": "voice"}, {}) for it in limits]
    run = shaped_run(tmp_path, gates=gates)
    assert [it.state for it in summarise(run).gates] == ["passed"] * 4 + ["failed"] * 4
    subjects = [subject_text(it) for it in summarise(run).gates]
    assert subjects[0::4] == ["loss of voice", "loss of bulk upstream"]


def test_a_slowdown_of_the_voice_is_not_hidden_by_the_bulk(tmp_path):
    gate = {"metric": "latency_mean", "streams": "voice", "profiles": "tuned", "max_slowdown": "20 %"}
    earlier = shaped_run(tmp_path / "earlier", gates=gate)
    accepted = as_accepted(earlier, [it.choice for it in earlier.record.campaign.gates])
    later = [shaped_run(tmp_path / str(us), us, gates=gate, accepted=accepted) for us in (41, 80)]
    assert [summarise(run).gates[0].state for run in later] == ["passed", "failed"]
    moved = [it for it in compare_runs(earlier, later[1]).comparisons if it.metric == "latency_mean" and it.ratio > 1.9]
    assert [(it.candidate, it.factors) for it in moved] == [("tuned", {"stream": "voice"})]


def test_each_stream_has_its_figures_and_the_cell_those_of_the_worst(tmp_path):
    run = shaped_run(tmp_path)
    report = chain_report(run)
    cell = next(it for it in report.summary.cells if it.profile == "tuned")
    assert [(it.name, it.tenant, it.direction, it.lost, round(it.latency_us.mean)) for it in cell.streams] == [
        ("voice", None, "upstream", 0, 40),
        ("voice", None, "downstream", 0, 40),
        ("bulk", None, "upstream", 1500, 90_000),
    ]
    assert (round(cell.latency_us.mean), round(cell.figures["latency_mean"]), cell.voice.mos > 4) == (90_000,) * 2 + (
        True,
    )
    assert [(row[3], row[-1] == "–") for row in report.streams.rows[3:]] == [
        *(("voice upstream", False), ("voice downstream", False)),
        ("bulk upstream", True),
    ]
    told = [line.text for line in report.first_screen]
    assert "Against baseline, the mean latency of voice in tuned was lower (0.20 times)." in told
    plot = headline_ratios(run.record.campaign, report.summary)
    assert [(it.label, it.tone) for it in plot.rows] == [
        ("1 router, voice", "better"),
        ("1 router, bulk", "inconclusive"),
    ]
    (row, _) = csv.DictReader(io.StringIO(results_csv(run, report.summary)))
    assert (float(row["rate_pps"]), float(row["downstream_rate_pps"])) == (2000, 1000)


@pytest.mark.parametrize(("elsewhere", "more"), [(0, ""), (7, " tuned lost 21 frames besides.")])
def test_a_shapers_drops_are_told_apart_from_other_loss(tmp_path, elsewhere, more):
    told = [line.text for line in chain_report(shaped_run(tmp_path, elsewhere=elsewhere)).first_screen]
    assert f"The shaper of tuned dropped 1,500 frames to hold its rate.{more}" in told


def test_a_trend_follows_each_stream(tmp_path):
    for day in range(10):
        dated(shaped_run(tmp_path, (40 if day < 6 else 80) + day % 2), day)
    (tmp_path / "campaign.yml").unlink()
    changes = [it for it in find_trend(tmp_path).findings.changes if it.metric == "latency_mean"]
    assert {(it.profile, it.factors["stream"], it.run) for it in changes} == {
        ("tuned", f"voice {way}", "night-6") for way in ("upstream", "downstream")
    }
