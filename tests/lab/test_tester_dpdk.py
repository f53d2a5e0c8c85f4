"""The tester's DPDK back end alone: on a ring, over virtio-user to our router, and with VLAN tags."""

import json
import resource

import pytest

from support import ROOT, wire
from support.lab import background, run, wait_for

pytestmark = pytest.mark.lab

EAL = ("--no-huge", "--legacy-mem", "--no-shconf", "-m", 256, "--no-pci", "--no-telemetry")


@pytest.fixture(autouse=True)
def own_runtime_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("RUNTIME_DIRECTORY", str(tmp_path))


@pytest.fixture(scope="module")
def tester(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tester")
    program = wire.build(ROOT / "benchmarks/tester", folder, "-Ddpdk=true")

    def measure(devices, *arguments, enter=()):
        (folder / "result").unlink(missing_ok=True)
        options = ("--backend=dpdk", f"--output={folder}/result", "--duration=0.5", "--drain=0.2", "--resolve=1")
        done = run(
            *enter, program, *options, *arguments, "--", "--lcores=0@0", *EAL, *(f"--vdev={it}" for it in devices)
        )
        return json.loads((folder / "result").read_text()) if (folder / "result").exists() else done.stderr

    return measure


def test_flat_out_on_a_ring_every_frame_is_timed(tester):
    port = "--port=device=net_ring0,address=198.18.0.1,gateway=198.18.0.1"
    streams = [f"--stream=from=0,to=0,pps=1e9,sizes={sizes},flows=7" for sizes in ("64:65:1518", 64, 65)]
    first, second, third = tester(["net_ring0"], port, "--spin", *streams)["streams"]
    for it in (first, second, third):
        assert it["sent"] == it["received"] == it["latency"]["count"] == it["send_gap"]["count"] + 1 > 1000
        assert (it["duplicates"], it["reordered"], it["latency"]["min_ns"] > 0) == (0, 0, True)


def test_frames_cross_our_router_over_virtio_user(tester, router_program, tmp_path):
    (tmp_path / "conf").write_text("port 198.18.0.2/24\nport 198.18.1.1/24\nroute 198.19.0.0/29 via 198.18.1.2\n")
    own = [f"--vdev=net_vhost{n},iface={tmp_path}/{n}" for n in (0, 1)]
    files = ("--config", tmp_path / "conf", "--counters", tmp_path / "counters", "--idle=nap")
    with background("timeout", 60, router_program, "--lcores=0@0", *EAL, *own, "--", *files) as process:
        wait_for((tmp_path / "counters").exists)
        (stream,) = tester(
            [f"net_virtio_user{n},path={tmp_path}/{n}" for n in (0, 1)],
            "--port=device=net_virtio_user0,address=198.18.0.1,gateway=198.18.0.2",
            "--port=device=net_virtio_user1,address=198.18.1.2,gateway=198.18.1.1",
            "--stream=from=0,to=1,pps=320,sizes=64,flows=16,spread=198.19.0.0",
        )["streams"]
        process.terminate()
        process.wait(20)
    assert (stream["received"], stream["hops"]) == (pytest.approx(stream["sent"] / 2, abs=4), [1, 1]), "half are routed"


@pytest.mark.parametrize(("far_vlan", "heard"), [(",vlan=300", True), (",vlan=301", False), ("", False)])
def test_a_vlan_port_hears_only_its_own_vlan(tester, far_vlan, heard):
    with wire.namespace() as space:
        space.sh("ip link add name a up type veth peer name b; ip link set dev b up")
        result = tester(
            [f"net_af_packet_{name},iface={name}" for name in "ab"],
            "--port=device=net_af_packet_a,address=198.18.0.1,gateway=198.18.0.2,vlan=300",
            f"--port=device=net_af_packet_b,address=198.18.0.2,gateway=198.18.0.1{far_vlan}",
            "--stream=from=0,to=1,pps=100,sizes=64:1518",
            enter=space.enter,
        )
    (stream,) = result["streams"]
    assert (result["measured"], stream["received"] == stream["sent"] > 25) == (heard, heard)


@pytest.mark.parametrize("far_vlan", [300, 301])
def test_each_tenant_has_its_vlan_and_one_that_is_heard_on_anothers_has_crossed(tester, far_vlan):
    """With 301, the first tenant's far end is on the second one's VLAN."""
    with wire.namespace() as space:
        space.sh("ip link add name a up type veth peer name b; ip link set dev b up")
        ports = [
            f"--port=device=net_af_packet_{name},vlan={vlan},address=198.18.0.{own},gateway=198.18.0.{3 - own},"
            f"address6=2001:2::{own},gateway6=2001:2::{3 - own}" + ",gateway-mac=02:00:00:00:00:01" * (far_vlan == 301)
            for name, own, vlan in (("a", 1, 300), ("b", 2, far_vlan))
        ]
        streams = ("--stream=from=0,to=1,pps=100,sizes=84:1518,ipv6,dscp=46", "--tenants=3")
        result = tester([f"net_af_packet_{name},iface={name}" for name in "ab"], *ports, *streams, enter=space.enter)
    sent, received = ([it[count] for it in result["streams"]] for count in ("sent", "received"))
    assert (len(sent), min(sent) > 25, any(it["remarked"] for it in result["streams"])) == (3, True, False)
    assert (received, result["ports"][1]["crossed"]) == ((sent, 0) if far_vlan == 300 else ([0] * 3, sum(sent[1:])))


def test_a_port_that_dpdk_lacks_is_named(tester):
    port = "--port=device=0000:99:00.0,address=198.18.0.1,gateway=198.18.0.1"
    assert "0000:99:00.0: cannot find it among DPDK's ports" in tester([], port, "--stream=from=0,to=0,pps=1,sizes=64")


@pytest.mark.parametrize(("waiting", "asleep"), [([], True), (["--spin"], False)])
def test_it_sleeps_between_frames_unless_it_spins_and_fills_its_slots(tester, waiting, asleep):
    port = "--port=device=net_ring0,address=198.18.0.1,gateway=198.18.0.1"
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_nvcsw
    (stream,) = tester(["net_ring0"], port, *waiting, "--stream=from=0,to=0,pps=100,sizes=64")["streams"]
    assert (resource.getrusage(resource.RUSAGE_CHILDREN).ru_nvcsw - before > 2000) == asleep
    assert (stream["sent"], stream["received"]) == (50, 50)
