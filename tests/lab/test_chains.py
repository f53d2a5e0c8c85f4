"""Chains of firewall, NAT and shaper, as whole runs on the real path."""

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
