"""The main job under plain ansible-playbook, with tshark watching the tester's ports."""

import re
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest

import vcpe
from support import ROOT
from support.lab import BIN, VCPE, background, footprint, playbook, run, succeed, summary, wait_for
from support.ownership import own_lab
from support.samples import campaign_file

pytestmark = pytest.mark.lab


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    loads = {"frames": 65, "downstream": {"frame": "imix"}, "dscp": 46, "warmup": "0 s"}
    campaign = campaign_file(folder, topologies=["single", "chain"], **loads)
    job = SimpleNamespace(run=folder / "run", capture=folder / "capture.pcapng")
    dumpcap = ("ip", "netns", "exec", "vcpe-tester", "dumpcap", "-q", "-i", "lan0", "-i", "wan0", "-a", "duration:300")
    with own_lab() as job.before:
        job.sites = [playbook("site", lab_topology="single") for _ in range(2)]
        job.sites.append(succeed(BIN / "ansible-playbook", "playbooks/site.yml", "--check", "-elab_topology=single"))
        job.routes = [succeed("ip", "-n", namespace, "route") for namespace in ("vcpe-node", "vcpe-tester")]
        with background(*dumpcap, "-w", job.capture) as capturing:
            wait_for(job.capture.exists)
            job.output = playbook("campaign", campaign_file=campaign, campaign_output=job.run)
            capturing.terminate()
            capturing.wait(30)
        playbook("teardown")
        job.left = footprint()
    return job


def test_a_second_site_changes_nothing(job):
    first, second, check = (int(re.search(r"ok=\d+ +changed=(\d+)", output)[1]) for output in job.sites)
    assert (first > 0, second, check) == (True, 0, 0)


def test_the_lab_has_no_route_out_and_leaves_nothing(job):
    assert job.routes == ["", ""]
    assert job.left == job.before


def test_the_campaign_ends_with_a_comparison(job):
    assert f"Report: {job.run}/report.html" in job.output
    found = summary(job.run)
    stock = "kernel" if Path("/sys/module/openvswitch").exists() else "userspace"
    assert [(c["topology"], c["profile"], c["datapath"], c["valid_trials"], c["lost"]) for c in found["cells"]] == [
        ("single", "baseline", stock, 1, 0),
        ("single", "tuned", "dpdk", 1, 0),
        ("chain", "baseline", stock, 1, 0),
        ("chain", "tuned", "dpdk", 1, 0),
    ]
    assert all(0 < c["latency_us"]["min"] < c["latency_us"]["mean"] < c["latency_us"]["max"] for c in found["cells"])
    assert {c["topology"] for c in found["comparisons"] if c["metric"] == "latency_mean"} == {"single", "chain"}


def test_tuned_is_really_tuned(job):
    audit = next(trial.audit for trial in vcpe.load_run(job.run).trials if trial.profile == "tuned")
    assert (audit.port_types["r1-lan"], audit.router) == ("dpdkvhostuserclient", "dpdk")
    assert {knob.state for knob in audit.knobs if knob.name in ("pinning", "hugepages")} == {"applied"}
    assert set(audit.versions) == {"Open vSwitch", "DPDK"}


def test_the_core_that_the_routers_share_is_kept_from_halting_only_for_tuned(job):
    trials = vcpe.load_run(job.run).trials
    idle = {(it.profile, knob.found) for it in trials for knob in it.audit.knobs if knob.name == "polling_idle"}
    shared = any("r1" in core.users for it in trials for core in it.audit.shared_cores)
    has_driver = all("idle driver: none" not in found for _, found in idle)
    awake = {profile for profile, found in idle if "kept from halting" in found}
    assert awake == ({"tuned"} if shared and has_driver else set())


def dissect(capture, source, destination):
    checks = ["-o", "ip.check_checksum:TRUE", "-o", "udp.check_checksum:TRUE", "-n"]
    fields = ["ip.checksum.status", "udp.checksum.status", "ip.ttl", "frame.len"]
    selection = ["-Y", f"ip.src == {source} && ip.dst == {destination} && ip.dsfield.dscp == 46", "-T", "fields"]
    rows = succeed("tshark", "-r", capture, *checks, *selection, *(f"-e{field}" for field in fields))
    return Counter(tuple(map(int, row.split())) for row in rows.splitlines())


@pytest.mark.parametrize(("topology", "routers"), [("single", 1), ("chain", 2)])
def test_tshark_sees_every_frame_with_valid_checksums_and_one_hop_a_router(job, topology, routers):
    trials = [trial for trial in vcpe.load_run(job.run).trials if trial.topology == topology]
    sent_up, sent_down = (sum(trial.streams[index].sent for trial in trials) for index in (0, 1))
    lan, wan, good, ttl = "198.18.0.1", f"198.18.{routers}.2", 1, 64 - routers
    assert dissect(job.capture, lan, wan) == {(good, good, ttl, 61): sent_up}
    downstream = dissect(job.capture, wan, lan)
    assert set(downstream) == {(good, good, ttl, length) for length in (60, 590, 1514)}
    assert downstream.total() == sent_down


@pytest.mark.untimed
def test_the_probe_names_the_router_that_lacks_a_route(no_lab, tmp_path):
    playbook("site", lab_profile="baseline", lab_topology="chain")
    succeed("ip", "-n", "vcpe-r2", "route", "delete", "198.18.0.0/24")
    done = run(VCPE, "run", campaign_file(tmp_path, profiles="baseline", topologies="chain"), "-o", tmp_path / "run")

    assert done.returncode == 3
    assert "downstream frames stop in router r2, which does not send them on (its drops:" in done.stderr
    assert "no_route" in done.stderr
    assert "vcpe-r2" in footprint()["namespaces"], "a lab that was up before the run stays up"


@pytest.mark.untimed
def test_an_audit_refuses_a_misspelt_variable(no_lab, tmp_path):
    hosts = (ROOT / "inventories/local/hosts.yml").read_text()
    (tmp_path / "hosts.yml").write_text(hosts.replace("lab_topology", "lab_topolgy"))
    done = run(VCPE, "audit", "-i", tmp_path / "hosts.yml")
    assert (done.returncode, 'lab_topolgy: is no variable of vcpe. Did you mean "lab_topology"?' in done.stderr) == (
        2,
        True,
    )
