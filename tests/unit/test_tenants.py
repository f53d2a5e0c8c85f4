"""Several tenants on one node: their chains, their room, and what the report says of them."""

import csv
import io
import json
import re

import pytest

from support.cli import output
from support.hosts import layout, local, server
from support.samples import campaign_file, dated, measurement, port, shell_host, stored_run, stream
from vcpe.errors import InputError, LabError
from vcpe.history.trend import find_trend
from vcpe.host.shell import Host, Result
from vcpe.measure.hops import locate_losses
from vcpe.measure.probe import find_faults
from vcpe.precheck.rack import check_rate
from vcpe.precheck.server import check_chains, conntrack_obstacles
from vcpe.report.contents import chain_report
from vcpe.spec.loader import load_campaign
from vcpe.spec.plan import plan_blocks
from vcpe.spec.profiles import shipped_profile
from vcpe.spec.topology import FUNCTIONS_MAX, TENANTS_MAX, inventory_topology


def branch(tenants, functions=("router",)):
    return {"name": "branch", "functions": list(functions), "tenants": tenants}


def test_tenants_have_the_same_addresses_and_no_vlan_in_common():
    planned = layout("baseline", branch(TENANTS_MAX, ["router"] * FUNCTIONS_MAX))
    lan, *inner, wan = planned.bridge.ports
    members = [*lan.trunks, *(it.vlan for it in inner), *wan.trunks]
    assert (members[TENANTS_MAX], max(members) < 4095) == (planned.running.endpoints[0].vlan, True)
    assert sorted(members) == sorted([*set(members)] * 2), "each VLAN joins two ports"
    first, second = (planned.vnfs[at].interfaces[0] for at in (0, FUNCTIONS_MAX))
    assert (first.address == second.address, first.mac == second.mac) == (True, False)


@pytest.mark.parametrize(
    ("topology", "told"), [(branch(65), "tenants cannot be"), (branch(2) | {"name": "single"}, "short form")]
)
def test_what_is_no_topology_is_refused(tmp_path, topology, told):
    with pytest.raises(InputError, match=rf"campaign.yml:\d+: .*{told}"):
        load_campaign(campaign_file(tmp_path, topologies=topology))


def test_a_soak_of_many_tenants_needs_longer_intervals(tmp_path):
    keys = {"topologies": branch(64), "duration": "16 h"}
    assert load_campaign(campaign_file(tmp_path, interval="231 s", **keys)).interval_s == 231
    with pytest.raises(InputError, match="128 streams need an interval of 231 s or more"):
        load_campaign(campaign_file(tmp_path, **keys))


def test_a_script_for_many_vnfs_may_be_longer_than_a_command_line(tmp_path):
    host, scripts = shell_host(tmp_path), {f"r{number}": f"echo '{number}' # {'x' * 500}" for number in range(1024)}
    assert host.sections(scripts, "count") == {name: name[1:] for name in scripts}
    with pytest.raises(LabError, match="cannot count: exit code 1"):
        host.sections({"first": "false"} | scripts, "count")


def test_a_link_must_carry_every_tenants_rate(tmp_path):
    blocks = plan_blocks(load_campaign(campaign_file(tmp_path, topologies=branch(5), rate="3 Mbps")))
    with pytest.raises(InputError, match="comes to 15 Mbit/s"):
        check_rate(blocks, 10e6, "the link carries")


@pytest.mark.parametrize(
    ("machine", "knobs", "topology", "told"),
    [
        (server(), {}, branch(2), None),
        (server(), {}, branch(3), "has 3,072 MB of hugepages on NUMA node 1, and branch needs 4,096"),
        (server(cpus={"hugepages_mb": {1: 4096}}), {}, branch(3), None),
        (server(runtime="qemu"), {}, branch(3), "Set lab_cpus: {routers: 3}, or have fewer tenants"),
        (server(), {}, branch(2, ["router"] * 3), "Set lab_cpus: {routers: 3}, or shorten it"),
        (local(), {}, branch(64, ["nat"] * 16), "over half of its memory"),
        (local(), {"router": "linux"}, branch(16), "a DPDK switch has ports for 15 Linux VNFs"),
        (local(), {"router": "linux"}, branch(15), None),
        (server(runtime="qemu", local=True), {}, branch(1, [{"nat": {"flows": 10**6}}]), "Give it fewer flows"),
    ],
)
def test_what_does_not_fit_a_node_is_refused_with_its_fix(machine, knobs, topology, told):
    steps = [(shipped_profile("tuned").derive("tuned", knobs), inventory_topology(topology))]
    if told:
        with pytest.raises(InputError, match=re.escape(told)):
            check_chains(machine, steps)
    else:
        check_chains(machine, steps)


@pytest.mark.parametrize(
    ("profile", "limit", "is_refused"),
    [("baseline", "99999\n", True), ("baseline", "100000\n", False), ("baseline", "", False), ("tuned", "9\n", False)],
)
def test_a_linux_table_beyond_the_hosts_conntrack_limit_is_refused(profile, limit, is_refused):
    steps = [(shipped_profile(profile), inventory_topology(branch(1, ["firewall", {"nat": {"flows": 100_000}}])))]
    found = conntrack_obstacles(Host("node", lambda *_: Result(0, limit, "")), steps)
    assert ["100,000 flows would lose" in it.cause for it in found] == [True] * is_refused


def test_the_cpu_plan_says_what_is_pinned_what_is_shared_and_what_does_not_fit(tmp_path):
    (tmp_path / "cpus").write_text("# CPU,Core,Socket,Node\n" + "".join(f"{n},{n % 8},0,0\n" for n in range(16)))
    topologies = [branch(3), branch(2, ["router"] * 3) | {"name": "long"}]
    campaign = campaign_file(tmp_path, profiles={"name": "tuned", "hugepages": False}, topologies=topologies)
    arguments = ("cpu-plan", tmp_path / "cpus", "--campaign", campaign)
    assert "branch: r2 has CPU 3 to itself; r1 and r3 share CPU 2.\nlong does not fit: " in output(*arguments)
    assert "branch does not fit" in output(*arguments, "--guests")
    assert json.loads(output(*arguments, "--json"))["topologies"][0]["cpus"] == {"r1": 2, "r2": 3, "r3": 2}


PAIR = layout("tuned", branch(2)).running


def test_a_loss_is_put_in_its_tenants_chain():
    moved = {"switch.lan.received": 2000, "switch.wan.sent": 1700}
    for name, counts in (("r1", [1000] * 4), ("r2", [900, 900, 700, 700])):
        counters = (
            f"switch.{name}-lan.sent",
            f"{name}.lan.received",
            f"{name}.wan.sent",
            f"switch.{name}-wan.received",
        )
        moved |= dict(zip(counters, counts, strict=True))
    seen = measurement(stream("upstream", lost=300), lan=port(sent=2000), wan=port(received=1700))
    assert [(it.place, it.frames) for it in locate_losses(PAIR, seen, moved)] == [
        ("in the switch, between its port lan and the tenants", 100),
        ("in router r2", 200),
    ]


def test_the_probe_names_the_tenant_whose_gateway_is_silent():
    silent = port(resolved=False, arp_requests=200, silent_tenants=(2,))
    moved = {"switch.lan.received": 200, "switch.r2-lan.sent": 199, "r2.lan.received": 199}
    (fault,) = find_faults(PAIR, measurement(lan=silent), moved)
    assert "for tenant 2 stop in router r2" in fault


def three_tenants(folder, delays_us=(40, 900, 50), lost=(0, 0, 0), crossed=0, **keys):
    """Those figures are tuned's, downstream. In the first round, a first attempt has the frames that crossed."""

    def attempts(trial):
        streams = [
            stream(it.direction, [1000 * us + trial.round] * 1000, tenant=it.tenant, lost=lost[it.tenant - 1] * own)
            for it in trial.traffic.sent
            for own in [(trial.profile, it.direction) == ("tuned", "downstream")]
            for us in [delays_us[it.tenant - 1] if own else 30]
        ]
        leaky = crossed and (trial.profile, trial.round) == ("tuned", 1)
        seen = [measurement(wan=port(crossed=count)) for count in [crossed] * leaky + [0]]
        return [it.model_copy(update={"streams": tuple(streams)}) for it in seen]

    return stored_run(folder, attempts, topologies=branch(3), repetitions=3, **keys)


GATE = {"metric": "latency_p99", "max": "500 us", "profiles": "tuned"}


def test_one_slow_tenant_fails_the_sla_and_leads_the_report(tmp_path):
    report = chain_report(three_tenants(tmp_path, gates=GATE))
    told = [line.text for line in report.first_screen]
    assert told[0] == "SLA missed by tuned."
    assert re.fullmatch(
        r"In tuned, the worst of 3 tenants is tenant 2: the p99 latency of its downstream is 900\S* µs, "
        r"where the median tenant has 50\S* µs and the best 40\S* µs \(branch, 256\)\.",
        told[2],
    )
    assert [(it.state, it.stream) for it in report.summary.gates] == [("failed", "tenant 2 downstream")]
    assert report.tenants.rows[-1][2:8] == ("tuned", "downstream", "3", "900 (tenant 2)", "50.0", "40.0")
    assert [it.tenant for it in report.summary.cells[0].streams] == [1, 1, 2, 2, 3, 3]


def test_a_limit_on_which_all_tenants_tie_does_not_hide_the_worst(tmp_path):
    mos = {"metric": "mos", "min": 4.3, "profiles": "tuned"}
    tied, apart = (
        chain_report(three_tenants(tmp_path / str(len(gates)), (40, 90, 50), gates=gates)).first_screen[2].text
        for gates in ([mos], [mos, GATE])
    )
    assert ("each of 3 tenants has a MOS of 4.38" in tied, "is tenant 2: the p99" in apart) == (True, True)


def test_a_tenant_that_lost_heavily_is_worse_than_a_slow_one(tmp_path):
    told = [line.text for line in chain_report(three_tenants(tmp_path, lost=(0, 0, 500), gates=GATE)).first_screen]
    assert "is tenant 3: the loss of its downstream is 50" in told[2]


@pytest.mark.parametrize("gates", [None, [GATE, {"metric": "latency_mean", "max_ratio": 9}]])
def test_frames_that_crossed_in_any_attempt_fail_every_check(tmp_path, gates):
    report = chain_report(three_tenants(tmp_path, (40, 40, 40), crossed=7, gates=gates))
    assert report.first_screen[0].text == "Tenants are not kept apart in tuned: 7 of their frames reached another."
    checks = [it for it in (*report.summary.gates, *report.summary.budgets) if it.profile == "tuned"]
    assert {(it.state, it.reason) for it in checks} == {("failed", "7 frames crossed between tenants")}


def test_a_trend_and_an_export_follow_each_tenant(tmp_path):
    for day in range(10):
        dated(three_tenants(tmp_path, (40, 900, (50 if day < 6 else 100) + day % 2)), day)
    (tmp_path / "campaign.yml").unlink()
    changes = [it for it in find_trend(tmp_path).findings.changes if it.metric == "latency_mean"]
    assert {(it.factors["stream"], it.run) for it in changes} == {("tenant 3 downstream", "night-6")}
    rows = csv.DictReader(io.StringIO(output("export", tmp_path)))
    slow = {
        (it["tenant"], it["direction"]) for it in rows if it["metric"] == "latency_mean" and float(it["value"]) > 800
    }
    assert slow == {("2", "downstream")}
