"""The WAN in the real lab, against what its links' rates and queues must give, and against tshark."""

import statistics

import pytest
import yaml

import vcpe
from support.lab import VCPE, ansible_wakes, background, footprint, run, running_tester, succeed, summary, wait_for
from vcpe.resources import find_campaign

pytestmark = pytest.mark.lab


def shipped(name, **levels):
    """One short round of a shipped campaign, with only the named levels of these factors."""
    campaign = yaml.safe_load(find_campaign(name).read_text()) | {"repetitions": 1, "duration": "2 s"}
    for factor, names in levels.items():
        campaign["factors"][factor] = [level for level in campaign["factors"][factor] if level["name"] in names]
    return campaign


def command(folder, campaign):
    (folder / "wan.yml").write_text(yaml.safe_dump(campaign, sort_keys=False))
    return VCPE, "run", folder / "wan.yml", "-o", folder / "run"


def finish(folder, code):
    """At these rates a host's stalls can spoil three attempts in a row. A user then resumes, and so do we."""
    for _ in range(4):
        if code == 3 and "the tester skipped" in (folder / "run/report.md").read_text():
            code = run(VCPE, "run", "-o", folder / "run", "--resume").returncode
    assert code == 0


def measure(folder, campaign):
    finish(folder, run(*command(folder, campaign)).returncode)


def valid_trials(folder):
    return [trial for trial in vcpe.load_run(folder / "run").trials if trial.valid]


def loss_percent(stream):
    return 100 * stream.lost / stream.sent


def test_a_full_link_loses_what_its_headers_and_labels_leave_no_room_for(no_lab, tmp_path):
    measure(tmp_path, shipped("ip-vs-mpls", load=["6 Mbit/s"], packet=[256, 1024]))
    assert footprint() == no_lab
    trials = valid_trials(tmp_path)
    assert len(trials) == 4
    for trial in trials:
        payload, overhead = int(trial.factors["packet"]), {"IP": 66, "MPLS": 70}[trial.factors["forwarding"]]
        assert loss_percent(trial.streams[0]) == pytest.approx(100 - 500 * payload / 6 / (payload + overhead), abs=2)
        assert trial.counters["wan.core.egress.default.dropped"] >= trial.streams[0].lost
        assert 100 - 100 * trial.simulated[0].received / trial.simulated[0].sent == pytest.approx(100 / 6, abs=0.5)
        assert [check.state for check in trial.audit.checks] == ["passed"] * 4
    page = (tmp_path / "run/report.html").read_text()
    assert all(words in page for words in ("Our assumptions", "34.54", "simulated", "cannot tell MPLS from IP"))
    findings = {it["title"]: it for it in summary(tmp_path / "run")["wan"]["findings"]}
    simulated = findings["The simulator cannot tell MPLS from IP"]
    assert (simulated["outcome"], simulated["cases"]) == ("held", {"held": 2})
    # One round gives no interval, so what was measured decides nothing, however large the effect.
    measured = findings["Under congestion small packets lose more"]
    assert (measured["outcome"], measured["values"]) == ("inconclusive", pytest.approx([1.56, 1.57], abs=0.25))


def test_each_class_keeps_its_label_and_traffic_class_and_be_hurts_no_other(no_lab, tmp_path):
    campaign = shipped("diffserv", forwarding=["MPLS"], **{"class": ["EF"]})
    network, flows = campaign["network"], campaign["flows"]
    network["routers"] += ["last", "side"]
    network["hosts"] |= {"receiver": "last", "aside": "side"}
    network["links"] += [{"ends": ends, "rate": "100 Mbps"} for ends in (["egress", "last"], ["core", "side"])]
    network["links"][1]["queue"] = 200
    campaign["paths"]["lsp"]["via"].append("last")
    flows["be"]["rate"] = "8 Mbps"
    flows["elsewhere"] = {"from": "others", "to": "aside", "rate": "2 Mbps", "payload": 256}
    with background(*command(tmp_path, campaign | {"duration": "5 s"})) as running:
        wait_for(lambda: running_tester(5))
        after_last_swap = f"dumpcap -q -i link2b -c 2000 -a duration:30 -w - >{tmp_path}/capture"
        assert 0 < ansible_wakes(running) < 30
        succeed("ip", "netns", "exec", "vcpe-wan", "sh", "-c", after_last_swap)
        finish(tmp_path, running.wait(120))

    fields = ("-T", "fields", "-e", "mpls.label", "-e", "mpls.exp", "-e", "ip.dsfield.dscp")
    seen = {tuple(map(int, it.split())) for it in succeed("tshark", "-r", tmp_path / "capture", *fields).splitlines()}
    assert seen == {(1002, 5, 46), (1002, 1, 10), (1002, 2, 18), (1002, 3, 26), (1002, 0, 0)}
    (trial,) = valid_trials(tmp_path)
    losses = {stream.flow: loss_percent(stream) for stream in trial.every_stream}
    assert (losses["probe"] < 0.1, losses["elsewhere"] < 0.1, losses["be"] > 50) == (True, True, True)


@pytest.mark.slow
def test_each_member_of_a_group_receives_each_datagram_once_whole_or_in_fragments(no_lab, tmp_path):
    campaign = shipped("mpls-multicast", case=["group of 2", "group of 4 probing"])
    campaign["flows"]["data"]["rate"] = "16 Mbps"  # 1,953 frames a second, or 1,465 fragments
    measure(tmp_path, campaign)
    trials = valid_trials(tmp_path)
    assert sorted(len(trial.streams) for trial in trials) == [1, 1, 3, 3]
    for trial in trials:
        assert {(it.received - it.sent, it.duplicates, it.sent > 480) for it in trial.streams} == {(0, 0, True)}
        pieces = 6 if trial.factors["datagram"] == "8192" else 1
        crossed = trial.counters["wan.edge.core.default.sent"]
        assert crossed == pytest.approx(1.1 * pieces * trial.streams[0].sent, rel=0.03), "one copy, up to the core"
        assert (trial.counters.get("wan.core.west.probes.sent", 0) > 150) == ("probing" in trial.factors["case"])


@pytest.mark.slow
def test_a_trunk_of_its_own_keeps_tcp_steady_and_a_shared_one_does_not(no_lab, tmp_path):
    measure(tmp_path, shipped("traffic-trunks", case=[2, 3], udp=[16.8, 21, 28]))
    tcp1 = {(trial.factors["case"], trial.factors["udp"]): trial.transfers[0] for trial in valid_trials(tmp_path)}
    assert {(it.flow, it.congestion, it.mss) for it in tcp1.values()} == {("tcp1", "reno", 512)}
    apart = [it.bps for (case, _), it in tcp1.items() if case == "3"]
    assert (len(apart), max(apart) <= 1.1 * min(apart), 19e6 < statistics.fmean(apart) < 25e6) == (3, True, True)
    assert tcp1["2", "28"].bps <= 0.85 * tcp1["2", "16.8"].bps


@pytest.mark.slow
def test_a_placement_is_deployed_and_simulated_with_either_vcpe_at_the_edge(no_lab, tmp_path):
    campaign = shipped("traffic-engineering", placement=["optimal"]) | {"profiles": ["baseline", "tuned"]}
    campaign["network"] |= {"vcpe": "branch", "hosts": {"branch": "west", "a": "east", "b": "east", "c": "east"}}
    del campaign["flows"]["mail"]
    for flow, receiver in zip(campaign["flows"].values(), "abc", strict=True):
        flow["to"] = receiver
    measure(tmp_path, campaign | {"simulate": True})
    assert footprint() == no_lab
    assert [(it["profile"], it["router"]) for it in summary(tmp_path / "run")["cells"]] == [
        ("baseline", "linux"),
        ("tuned", "dpdk"),
    ]
    trials = valid_trials(tmp_path)
    assert len(trials) == 2
    for trial in trials:
        # By plain IP, all three would share 10 Mbit/s and lose a third.
        assert max(map(loss_percent, trial.every_stream)) < 2
        assert [it.received == it.sent > 0 for it in trial.simulated] == [True] * 3
        assert trial.counters["wan.west.north.default.sent"] >= trial.other_streams[0].received
        assert trial.counters["r1.wan.sent"] >= sum(stream.received for stream in trial.every_stream)
