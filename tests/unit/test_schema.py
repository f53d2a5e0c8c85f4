import json
import re

import pytest
import yaml
from jsonschema import Draft7Validator

from support import ROOT
from support.campaigns import EXAMPLE, SPELLINGS, key_sets
from vcpe.errors import InputError
from vcpe.resources import shipped_campaigns
from vcpe.spec.dimensions import DIMENSIONS
from vcpe.spec.document import Node
from vcpe.spec.loader import load_campaign
from vcpe.spec.profiles import Knobs
from vcpe.spec.schema import schema_text
from vcpe.spec.wan.read_factors import SCENARIO

SCHEMA = json.loads(schema_text())
SEARCH = EXAMPLE.replace("rate: 10 Mbps", "search: {max: 1 Gbps, loads: 50 %}\nupstream: {dscp: 46, flows: 8}")


OWN_TOPOLOGY = EXAMPLE.replace("chain]", "{name: branch, functions: [router, router]}]")
LOAD = {"rate": "1 Mbps", "dscp": 4, "flows": 2, "spacing": "even"}
TIMES = {"duration": "4 s", "warmup": "1 s", "drain": "1 s", "quiet_wait": "1 s", "repetitions": 3, "seed": 2}
FRAMES = {"frames": 64, "topologies": {"name": "branch", "functions": "router"}, **TIMES}
ON_DPDK = {"datapath": "dpdk", "pmd_count": 1, "queue_size": 512}
# Between them they set every key.
FULL = [
    {
        **{"name": "all", **FRAMES, **LOAD, "upstream": LOAD | {"frame": 128}, "downstream": {"dscp": 1}},
        "profiles": ["tuned", {"name": "mine", "base": "tuned", **Knobs().plain(), **ON_DPDK}],
        **{"interval": "2 s", "order": "grouped", "control": True, "ablation": "pinning", "max_repetitions": 6},
        **{"neighbours": "cpu", "sampling": ["off", "1 s"]},
        "gates": [
            {"metric": "loss", "max": "1 %", "profiles": "mine", "topologies": "branch", "frames": 64},
            {"metric": "mos", "min": 4, "direction": "upstream", "neighbours": "cpu", "sampling": "off"},
            {"metric": "pdv", "max_ratio": 2, "neighbour": "cpu"},
            {"metric": "pdv", "max_slowdown": "5 %"},
        ],
    },
    {
        **FRAMES,
        "profiles": ["baseline", "tuned"],
        "search": {"max": "1 Mpps", "min": "1 kpps", "duration": "1 s", "width": "2 %", "trials": 1, "loads": "50 %"},
        "gates": [
            {"metric": "mos", "min_ratio": 1, "load": "50 %"},
            {"metric": "mos", "min": 4, "loads": "50 %"},
        ],
    },
    {
        **TIMES,
        "profiles": "baseline",
        "topologies": {
            "name": "branch",
            "tenants": 2,
            "functions": [
                {"firewall": {"rules": 5, "flows": 99, "expiry": "1 min"}},
                {"nat": {"flows": 99, "expiry": "1 min"}},
                {"shaper": {"rate": "9 Mbps", "queue": 32}},
                {"shaper": {"upstream": "9 Mbps", "downstream": "9 Mbps"}},
            ],
        },
        "streams": {"voice": {"frame": "g711", "direction": "upstream", "ip": 4, **LOAD}},
        "gates": {"metric": "mos", "min": 4, "streams": "voice"},
        "tune": {"raise": "rate", "stream": "voice", "max": "2 Mbps", "width": "9 %", **Knobs().plain(), **ON_DPDK},
    },
    yaml.safe_load("""
        network:
          routers: [a, b]
          hosts: {h: a, i: b, j: a, k: b}
          links: {ends: [a, b], rate: 10 Mbps, queue: 5, delay: 1 ms}
          routes: 3
          flow_cache: false
          vcpe: h
        profiles: baseline
        classes: {gold: {dscp: 46, traffic_class: 5, share: 30 %, priority: 1, borrow: false, queue: 9}}
        paths: {trunk: {via: [a, b], reserve: 1 Mbps, borrow: true}}
        flows:
          voice: {from: h, to: i, rate: 1 Mbps, payload: 200, class: gold, path: trunk, multicast: false}
          video: {from: h, to: i, rate: 1 Mbps, payload: 200, path: auto, priority: 1, max_delay: 9 ms}
          bulk: {protocol: tcp, from: j, to: k, mss: 1000, congestion: cubic}
        placement: greedy
        factors: {bfd: {name: fast, probes: 10 ms}}
        simulate: false
        study: diffserv
        assumptions: Links add no delay.
        duration: 2 s
    """),
]


def errors(text):
    return list(Draft7Validator(SCHEMA).iter_errors(yaml.safe_load(text)))


def test_it_is_a_schema_that_takes_every_shipped_and_documented_campaign():
    Draft7Validator.check_schema(SCHEMA)
    pages = [(ROOT / f"docs/{page}.md").read_text() for page in ("campaigns", "wan")]
    documented = [re.findall(r"(?s)```yaml\n(.*?)```", page)[0] for page in pages]
    assert {"quick", "ip-vs-mpls"} <= set(shipped_campaigns())
    for text in [*(path.read_text() for path in shipped_campaigns().values()), *documented, SEARCH, OWN_TOPOLOGY]:
        assert errors(text) == []


@pytest.mark.parametrize(("old", "new"), [pair for pair in SPELLINGS if pair[0] != "rate:"])
def test_it_takes_each_spelling_of_a_value(old, new):
    assert errors(EXAMPLE.replace(old, new)) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *(("10 Mbps", rate) for rate in ("100", "100 MB/s", "fast")),
        ("5 min", "5"),
        ("warmup", "warmpu"),
        ("pinning", "pining"),
        ("- tuned", "- tunde"),
        ("1500", "9000"),
        ("chain]", "{name: branch, functions: [ruoter]}]"),
        ("chain]", "{name: branch}]"),
        ("duration: 5 min", ""),
    ],
)
def test_it_refuses_what_the_loader_does(tmp_path, old, new):
    text = EXAMPLE.replace(old, new)
    assert errors(text)
    (tmp_path / "c.yml").write_text(text)
    with pytest.raises(InputError, match=r"c\.yml:\d+: "):
        load_campaign(tmp_path / "c.yml")


def test_its_keys_are_the_loaders(tmp_path, monkeypatch):
    asked, mapping = set(), Node.mapping

    def spy(node, known, required=()):
        asked.add(frozenset(known))
        return mapping(node, known, required)

    monkeypatch.setattr(Node, "mapping", spy)
    (tmp_path / "search.yml").write_text(SEARCH)
    (tmp_path / "own.yml").write_text(OWN_TOPOLOGY)
    for path in [*shipped_campaigns().values(), *tmp_path.iterdir()]:
        load_campaign(path)
    # A flow is read a second time, with only its protocol's keys.
    of_one_protocol = {keys for keys in asked if "protocol" in keys and not {"mss", "payload"} <= keys}
    # So is what a factor's levels make of a WAN's keys.
    assert asked - of_one_protocol - {frozenset(SCENARIO)} == set(key_sets(SCHEMA))


def mappings(tree):
    if isinstance(tree, dict):
        yield tree
    for part in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from mappings(part)


def test_no_key_is_declared_and_then_left_unread(tmp_path):
    path, tried = tmp_path / "c.yml", set()
    for campaign in json.loads(json.dumps(FULL)):
        path.write_text(json.dumps(campaign))
        load_campaign(path)
        assert errors(path.read_text()) == []
        for mapping in mappings(campaign):
            for key, good in mapping.items():
                mapping[key] = [[[]]]
                path.write_text(json.dumps(campaign))
                with pytest.raises(InputError, match=f"c.yml:1: {key} "):
                    load_campaign(path)
                mapping[key] = good
                tried.add(key)
    added = {key for it in DIMENSIONS.values() for key in (it.key, it.factor)}
    assert set().union(*key_sets(SCHEMA)) - added <= tried
