import itertools
import json

import pytest
import yaml

from support import FIXTURES
from support.hosts import host_vars
from vcpe.errors import InputError
from vcpe.precheck.rack import check_rack
from vcpe.records.wan import FlowCell
from vcpe.resources import find_campaign
from vcpe.spec.document import read_document
from vcpe.spec.loader import load_campaign
from vcpe.spec.plan import plan_blocks
from vcpe.spec.wan import reading
from vcpe.spec.wan.read_factors import count_cases
from vcpe.wan import readback, rules
from vcpe.wan.studies import Cells, FlowFinding, judge, load_study
from vcpe.wan.tcp import parse_transfer

SMALL = """\
network:
  routers: [a, b, c, island]
  hosts: {near: a, far: c, alone: island}
  links:
    - {ends: [a, b], rate: 10 Mbps, delay: 5 ms}
    - {ends: [b, c], rate: 5 Mbps, delay: 5 ms}
paths:
  lsp: {via: [a, b, c]}
flows:
  probe: {from: near, to: far, rate: 3 Mbps, payload: 256, path: lsp}
duration: 2 s
"""


def load(folder, text):
    (folder / "wan.yml").write_text(text)
    return load_campaign(folder / "wan.yml")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("ends: [b, c]", "ends: [b, islnd]", ':6: ends names "islnd", which is no router. Did you mean "island"?'),
        ("to: far", "to: fra", ':10: to names "fra", which is no host'),
        ("via: [a, b, c]", "via: [a, c]", ":8: via of lsp is broken: no link joins a to c"),
        ("via: [a, b, c]", "via: [a, b]", ":10: probe takes lsp, which does not end at c"),
        ("via: [a, b, c]", "via: [a, b, a]", "reaches a twice"),
        (
            "via: [a, b, c]",
            "via: [a, b, c], reserve: 6 Mbps",
            ":8: lsp reserves 1 Mbit/s more than is left from b to c",
        ),
        ("to: far", "to: alone", ":10: probe cannot reach alone: no links lead from a to island"),
        ("path: lsp", "path: auto, max_delay: 9 ms", '"probe" needs 3.82 Mbit/s with its headers from a to c within 9'),
        ("3 Mbps, payload: 256, path: lsp", "4 Mbps, payload: 256, path: auto", ':10: the flow "probe" needs 5.094'),
        ("path: lsp", "multicast: true", "probe is multicast, which takes UDP and a path"),
        ("path: lsp", "class: ef", 'names "ef", which is no class'),
        ("rate: 3 Mbps, payload: 256", "protocol: tcp, mss: 512", "must begin with a UDP flow"),
        ("rate: 3 Mbps", "rate: 3", 'has no unit. Write "3 Mbps"'),
        ("duration", "profiles: tuned\nduration", 'needs both "profiles" and'),
        ("duration", "factors: {x: [{name: 1, flows: {probe: {payload: 9}}}]}\nduration", ":11: payload cannot be"),
        ("256, path: lsp}", "8192}\nsimulate: true", ":11: simulate takes no fragments"),
        ("rate: 3 Mbps, payload: 256", "protocol: tcp, mss: off", ':10: mss cannot be "off". Give a whole number'),
        ("rate: 3 Mbps", "rate: off", ':10: rate "off" is not a plain positive number and a unit. Write it like'),
        ("rate: 5 Mbps", "rate: 5 Mbps, queue: off", ':6: queue cannot be "off". Give a whole number'),
        ("path: lsp", "protocol: off", ':10: protocol cannot be "off"'),
        ("rate: 3 Mbps, payload: 256", "protocol: tcp, mss: 512, congestion: off", ':10: congestion "off" is no name'),
        ("duration", "placement: off\nduration", ':11: placement cannot be "off"'),
        ("to: far", "to: [far, alone], multicast: false", ":10: multicast cannot be off with several receivers"),
        ("c, island]", "c, island, NO]", ':2: routers "NO" is no name, since it turns a thing off'),
        ("lsp: {via", "no: {via", ':8: paths "no" is no name'),
        ("lsp: {via", "auto: {via", ":8: auto is the word that asks for a placement"),
        ("5 Mbps, delay: 5 ms", f"5 Mbps, delay: {'9' * 400} ms", ":6: delay is too long"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, old, new, words):
    with pytest.raises(InputError) as refusal:
        load(tmp_path, SMALL.replace(old, new))
    assert words in str(refusal.value)


def mesh(routers, *limits_ms):
    """Every router joined to every other, and a case for each limit on the delay of a flow that is to be placed."""
    names = [f"r{number}" for number in range(routers)]
    links = [{"ends": list(ends), "rate": "10 Mbps", "delay": "1 ms"} for ends in itertools.combinations(names, 2)]
    levels = [{"name": name, "flows": {"probe": {"max_delay": f"{ms} ms"}}} for name, ms in enumerate(limits_ms)]
    return yaml.safe_dump(
        {
            "network": {"routers": names, "hosts": {"near": "r0", "far": "r1"}, "links": links},
            "flows": {"probe": {"from": "near", "to": "far", "rate": "1 Mbps", "payload": 256, "path": "auto"}},
            "factors": {"limit": levels},
            "placement": "greedy",
            "duration": "2 s",
        }
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (mesh(2, *[1] * 501), "factors combine to 501 cases; the limit is 500"),
        (mesh(10, 1, 2, 99), '"probe" has too many possible paths'),
        (mesh(9, *range(10, 40)), '"probe" and those before it have too many possible paths'),
    ],
    ids=["cases", "one search", "all searches"],
)
def test_a_file_over_a_limit_is_refused_before_any_placement(tmp_path, monkeypatch, text, words):
    monkeypatch.setitem(reading._PLACEMENTS, "greedy", lambda *_: pytest.fail("a case was placed"))
    with pytest.raises(InputError, match=words):
        load(tmp_path, text)


def test_a_search_that_cases_repeat_counts_once(tmp_path):
    assert len(load(tmp_path, mesh(9, *[10] * 30)).wan.scenarios) == 30


def test_cases_are_counted_without_a_search(tmp_path):
    (tmp_path / "wan.yml").write_text(mesh(10, 98, 99))
    assert count_cases(read_document(tmp_path / "wan.yml", "the campaign").value) == 2


def test_names_may_have_any_letter_case(tmp_path):
    assert load(tmp_path, SMALL.upper().replace("MBPS", "Mbps")).wan == load(tmp_path, SMALL).wan


def test_a_wan_is_refused_outside_the_local_lab(tmp_path):
    with pytest.raises(InputError, match="only in the local lab"):
        check_rack([host_vars("timer", is_node=False, is_tester=True)], plan_blocks(load(tmp_path, SMALL)))


@pytest.mark.parametrize(
    ("name", "cases", "rows"),
    [("ip-vs-mpls", 12, 18), ("diffserv", 10, 0), ("mpls-multicast", 16, 11), ("traffic-trunks", 20, 60)],
)
def test_each_finding_and_published_figure_has_a_cell_in_its_campaign(name, cases, rows):
    wan = load_campaign(find_campaign(name)).wan
    figures = dict.fromkeys(["throughput_mbps", "loss_percent", "delay_ms"], 1)
    cells = [
        FlowCell(profile="", factors=it.factors, flow=flow, receiver=host, source=source, rounds={1: figures})
        for it in wan.scenarios
        for flow, host in [("all flows", ""), *((flow.name, host) for flow in it.flows for host in flow.receivers)]
        for source in ("tester", "ns-2")
        if host or len(it.flows) > 1
    ]
    study = load_study(wan.study)
    assert (len(wan.scenarios), len(study.rows)) == (cases, rows)
    assert min(len(finding.claims) for finding in study.findings) > 0
    assert all(any(map(row.of.covers, cells)) for row in study.rows)
    for finding, claim in [(each, claim) for each in study.findings for claim in each.claims]:
        assert judge(finding.model_copy(update={"claims": [claim]}), Cells(cells)).outcome != "not run"


def test_routers_of_ip_vs_mpls_hold_8835_routes_besides_their_own():
    network = load_campaign(find_campaign("ip-vs-mpls")).wan.network
    assert len({rule for rule in rules.standing_rules(network, "core") if "198.19." in rule}) == 8835


def test_the_audit_expects_as_many_rules_as_a_router_is_given():
    wan = load_campaign(find_campaign("ip-vs-mpls")).wan
    assert (len(wan.network.routers), len(wan.scenarios)) == (3, 12)
    for router in wan.network.routers:
        standing = rules.standing_rules(wan.network, router)
        for scenario in wan.scenarios:
            given = standing + rules.scenario_rules(wan.network, scenario, router)
            assert rules.rule_count(wan.network, scenario, router) == len(given)


@pytest.mark.parametrize(
    ("mpls", "outcome"),
    [([50, 51, 52], "held"), ([150, 151, 152], "did not hold"), ([50, 90, 130], "inconclusive"), ([], "inconclusive")],
)
def test_a_finding_holds_only_by_its_interval(mpls, outcome):
    def cell(forwarding, values):
        rounds = {number: {"delay_ms": value} for number, value in enumerate(values)}
        return FlowCell(profile="", factors={"way": forwarding}, flow="f", receiver="r", source="tester", rounds=rounds)

    claim = {"metric": "delay_ms", "of": {"way": "MPLS"}, "against": {"way": "IP"}, "between": [0, 1]}
    finding = FlowFinding(title="", test="", claims=[claim])
    assert judge(finding, Cells([cell("IP", [100] * 3), cell("MPLS", mpls)])).outcome == outcome


def classes(ef_ms=(1, 1.1, 0.9), ef_loss=0):
    def cell(name, delays_ms, loss):
        rounds = {number: {"delay_ms": ms, "loss_percent": loss} for number, ms in enumerate(delays_ms)}
        return FlowCell(
            profile="p", factors={"class": name}, flow="probe", receiver="r", source="tester", rounds=rounds
        )

    return [cell("EF", ef_ms, ef_loss), cell("BE", [10] * 3, 20)]


@pytest.mark.parametrize(
    ("cells", "outcomes"),
    [
        (Cells(classes(), classes()), ["held", "held"]),
        (Cells(classes(), classes(ef_loss=3)), ["inconclusive", "held"]),
        (Cells(classes(), classes(ef_ms=(1, 90, 1))), ["held", "inconclusive"]),
        (Cells(classes(ef_loss=90)), ["did not hold", "inconclusive"]),
        (Cells(classes(), (), [("p", {"class": "BE"})]), ["held", "inconclusive"]),
        (Cells(classes()[1:], (), [("p", {"class": "EF"})]), ["inconclusive"] * 2),
    ],
    ids=["sound", "discarded loss", "discarded delay", "quick by loss", "an unsound cell", "a cell with no trial"],
)
def test_a_finding_follows_the_rules_of_a_gate(cells, outcomes):
    assert [judge(finding, cells).outcome for finding in load_study("diffserv").findings[:2]] == outcomes


def test_an_inconclusive_finding_says_how_many_rounds_would_decide_it():
    finding, noisy_ms = load_study("diffserv").findings[1], (3, 4, 5.5)
    judged = judge(finding, Cells(classes(noisy_ms)))
    # 2.8 standard errors of 0.30 in logarithms must fit into log(5 / 4.04).
    assert (judged.outcome, judged.rounds_needed) == ("inconclusive", 18)


def sound_readings():
    classes = "class htb 1:10 parent 1:1 leaf 10: prio 4 rate {0}Mbit overhead 24 ceil {0}Mbit burst 4100b"
    devices = {"link0a": 10, "link0b": 10, "link1a": 5, "link1b": 5}
    counts = {"a": 4, "b": 3, "c": 5, "island": 2}
    return {
        **{f"rules {router}": f"packet_count=0 flow_count={count}" for router, count in counts.items()},
        **{f"classes {device}": classes.format(rate) for device, rate in devices.items()},
        "queues": json.dumps(
            [{"kind": "pfifo", "handle": "10:", "dev": it, "options": {"limit": 100}} for it in devices]
        ),
        "probes": "",
        "cache": "flows : (current 0) (avg 0) (max 0) (limit 10000)",
    }


@pytest.mark.parametrize(
    ("check", "key", "old", "new", "words"),
    [
        (readback.wan_rules, "rules b", "=3", "=2", "b has 2 rules, and should have 3."),
        (readback.wan_queues, "classes link1b", "rate 5M", "rate 50M", "from b to c lacks its rate"),
        (readback.wan_queues, "queues", "100", "1000", "from a to b lacks its rate or its length"),
        (readback.wan_probes, "probes", "", "---- link0a ----\n up", "probes from a to b are not as planned"),
        (readback.wan_flow_cache, "cache", "limit 10000", "limit 0", "should be on"),
    ],
)
def test_each_check_of_the_wan_can_fail(tmp_path, check, key, old, new, words):
    wan, found = load(tmp_path, SMALL).wan, sound_readings()
    assert not list(check(wan.network, wan.scenarios[0], found))
    assert words in next(check(wan.network, wan.scenarios[0], found | {key: found[key].replace(old, new)}))


def test_tcp_throughput_leaves_the_warm_up_out_and_an_error_is_told():
    seconds = [(0, 1, 9_000_000), (1, 2, 1_000_000), (2, 3, 1_500_000), (3, 3.01, 70_000)]
    server = {"intervals": [{"sum": {"start": a, "end": b, "seconds": b - a, "bytes": n}} for a, b, n in seconds]}
    told = {"start": {"test_start": {"protocol": "TCP", "duration": 3}}, "end": {"sum_sent": {}}}
    assert parse_transfer(json.dumps(told | {"server_output_json": server}), "f", "r", 1).bps == 10e6
    with pytest.raises(ValueError, match="no such algorithm"):
        parse_transfer('{"error": "no such algorithm"}', "f", "r")


def test_iperf3s_real_output():
    """A second at 8 Mbit/s, of which the receiver had 999 blocks. Headers take 52 bytes of the MTU of 1400."""
    text = (FIXTURES / "iperf3/tcp.json").read_text()
    found = parse_transfer(text, "f", "r")
    assert found.bps == pytest.approx(8 * 999_000 / 1.000217)
    assert (found.retransmits, found.mss, found.congestion) == (0, 1348, "reno")
    assert parse_transfer(text.replace("sender_tcp_congestion", "untold"), "f", "r").congestion is None
    with pytest.raises(ValueError, match="no TCP test"):
        parse_transfer((FIXTURES / "iperf3/udp.json").read_text(), "f", "r")
