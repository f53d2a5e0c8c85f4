"""Chains of firewall, NAT and shaper, as whole runs on the real path."""

import itertools

import pytest

from support.lab import VCPE, footprint, playbook, run, succeed, summary
from support.samples import campaign_file

pytestmark = pytest.mark.lab

LINE_BPS, SECONDS = 3e6, 4
STREAMS = {
    "voice": {"frame": "g711", "rate": "5 calls", "dscp": "EF"},
    "bulk": {"frame": 594, "rate": "6 Mbps", "flows": 200},
}
SHAPER = {"shaper": {"rate": "3 Mbps"}}


def campaign(folder, functions, **keys):
    keys |= {"frames": None, "rate": None, "streams": STREAMS, "warmup": "1 s", "drain": "0.8 s"}
    return campaign_file(folder, topologies={"name": "branch", "functions": functions}, **keys)


@pytest.mark.slow
def test_calls_pass_a_full_line_in_an_order_that_no_shipped_campaign_has(no_lab, tmp_path):
    gate = {"metric": "loss", "streams": "voice", "max": "0 %"}
    file = campaign(tmp_path, [SHAPER, "nat", {"firewall": {"rules": 10_000}}], duration=f"{SECONDS} s", gates=gate)
    told = succeed(VCPE, "run", file, "-o", tmp_path / "run", "--strict")

    assert "SLA met by baseline and tuned." in told
    cells = summary(tmp_path / "run")["cells"]
    assert [(cell["router"], cell["shaped"] > 0.99 * cell["lost_in_all"]) for cell in cells] == [
        ("linux", True),
        ("dpdk", True),
    ]
    for voice, bulk in ((cell["streams"][way], cell["streams"][2 + way]) for cell in cells for way in (0, 1)):
        carried_bits = 8 * (voice["received"] * (218 + 20) + bulk["received"] * (594 + 20))
        assert carried_bits / SECONDS == pytest.approx(LINE_BPS, rel=0.05)
        assert 100 * voice["latency_us"]["p50"] < bulk["latency_us"]["p50"]


def test_a_firewall_that_has_lost_its_rules_fails_the_run_before_any_trial(no_lab, tmp_path):
    functions = ["firewall", "nat"]
    playbook("site", lab_profile="baseline", lab_topology={"name": "branch", "functions": functions})
    succeed("ip", "netns", "exec", "vcpe-r1", "nft", "flush", "ruleset")

    done = run(VCPE, "run", campaign(tmp_path, functions, profiles="baseline"), "-o", tmp_path / "run")
    assert (done.returncode, "passed the firewall r1, whose last rule denies them" in done.stderr) == (3, True)
    assert list((tmp_path / "run").glob("trials/*")) == []
    succeed(VCPE, "down")
    assert footprint() == no_lab


TENANTS = {"name": "branch", "functions": ["firewall", SHAPER], "tenants": 3}


@pytest.mark.slow
def test_each_tenant_has_a_line_of_its_own_for_both_ip_versions(no_lab, tmp_path):
    streams = {"voice": STREAMS["voice"] | {"ip": 6}, "bulk": STREAMS["bulk"] | {"frame": 1230, "rate": "3 Mbps"}}
    streams["bulk6"] = streams["bulk"] | {"ip": 6}
    keys = {"frames": None, "rate": None, "streams": streams, "warmup": "1 s", "duration": f"{SECONDS} s"}
    gate = {"metric": "loss", "streams": "voice", "max": "0 %"}
    succeed(VCPE, "run", campaign_file(tmp_path, topologies=TENANTS, gates=gate, **keys), "-o", tmp_path / "run")

    cells = summary(tmp_path / "run")["cells"]
    assert [cell["router"] for cell in cells] == ["linux", "dpdk"]
    for cell, tenant, direction in itertools.product(cells, (1, 2, 3), ("upstream", "downstream")):
        voice, *bulks = (it for it in cell["streams"] if (it["tenant"], it["direction"]) == (tenant, direction))
        carried_bits = 8 * (voice["received"] * (238 + 20) + sum(it["received"] for it in bulks) * (1230 + 20))
        assert (voice["lost"], carried_bits / SECONDS) == (0, pytest.approx(LINE_BPS, rel=0.05))


def test_a_switch_that_copies_one_tenants_frames_to_another_fails_the_run(no_lab, tmp_path):
    topology = {"name": "pair", "functions": "router", "tenants": 2}
    playbook("site", lab_profile="baseline", lab_topology=topology)
    leak = "udp,in_port=r1-wan,actions=normal,mod_vlan_vid:2002,output:wan"
    succeed("env", "OVS_RUNDIR=/run/vcpe/switch", "ovs-ofctl", "add-flow", "br-vcpe", leak)

    done = run(VCPE, "run", campaign_file(tmp_path, profiles="baseline", topologies=topology), "-o", tmp_path / "run")
    assert (done.returncode, "of one tenant reached another's WAN" in done.stderr) == (3, True), done.stderr
