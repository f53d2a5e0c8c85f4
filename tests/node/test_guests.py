"""Routers as QEMU guests on this machine."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

import vcpe
from support.lab import VCPE, check_emulated_cpe, footprint, run, succeed, summary, wait_for
from support.samples import campaign_file

pytestmark = pytest.mark.lab


def test_local_vms_gives_valid_trials_for_both_profiles_and_topologies(no_lab, tmp_path):
    succeed(VCPE, "run", "-i", "local-vms", "-o", tmp_path / "run", timeout=900)
    assert footprint() == no_lab

    found = summary(tmp_path / "run")
    assert found["campaign"] == "emulated"
    assert {
        (c["profile"], c["topology"], c["runtime"], c["router"], c["valid_trials"], c["lost"]) for c in found["cells"]
    } == {
        (profile, topology, "qemu", router, 1, 0)
        for profile, router in (("baseline", "linux"), ("tuned", "dpdk"))
        for topology in ("single", "chain")
    }
    trials = {trial.profile: trial for trial in vcpe.load_run(tmp_path / "run").trials}
    assert [trials[name].audit.port_types["r1-lan"] for name in ("baseline", "tuned")] == [
        "system",
        "dpdkvhostuserclient",
    ]
    assert {"vcpus", "guest_poller"} <= {
        check.name for check in trials["tuned"].audit.checks if check.state == "passed"
    }
    assert all(trial.counters["r1.wan.sent"] >= trial.streams[0].received for trial in trials.values())
    assert any("emulated" in caveat for caveat in found["caveats"]) != trials["tuned"].audit.host.kvm


def built_image(kind):
    (image,) = Path("/var/cache/vcpe/guest").glob(f"*/{kind}-router.img")
    return image


def boot(image, folder, user_data):
    """As docs/guests.md has it, in a namespace of its own."""
    assert image.read_bytes()[0x10:0x16:5] == b"\x02\xf8", "what Glance's inspector knows a FAT disk by"
    (folder / "drive/openstack/latest").mkdir(parents=True)
    (folder / "drive/openstack/latest/user_data").write_text(user_data)
    succeed("genisoimage", "-quiet", "-rock", "-volid", "config-2", "-o", folder / "config.iso", folder / "drive")
    nics = " ".join(f"-nic tap,model=virtio,ifname=tap{index},script=no" for index in (0, 1))
    qemu = "qemu-system-x86_64 -nographic -accel tcg,thread=single -cpu max -smp 2 -m 512 -snapshot"
    disks = f"-cdrom {folder}/config.iso -drive file={image},format=raw,if=virtio"
    command = f"unshare --net timeout 180 {qemu} {disks} {nics}"
    with (folder / "console").open("w") as console:
        return subprocess.Popen(command.split(), stdin=subprocess.DEVNULL, stdout=console, stderr=console)


@pytest.mark.parametrize("kind", ["linux", "dpdk"])
def test_an_image_boots_under_plain_qemu_and_takes_its_address_from_a_cd(kind, tmp_path):
    user_data = "# as saved on Windows\r\nport 198.18.7.2/24\r\nport 198.18.8.1/24"
    with boot(built_image(kind), tmp_path, user_data) as qemu:
        try:
            wait_for(lambda: b"vcpe: " in (tmp_path / "console").read_bytes(), 180)
            ping = "ip address add 198.18.8.2/24 dev tap1; ip link set tap1 up; busybox ping -c 2 -w 20 198.18.8.1"
            done = run("nsenter", f"--net=/proc/{qemu.pid}/ns/net", "sh", "-ec", ping)
        finally:
            qemu.terminate()
    assert done.returncode == 0, (tmp_path / "console").read_bytes()


def test_a_guest_with_bad_user_data_says_so_and_powers_off(tmp_path):
    with boot(built_image("linux"), tmp_path, "reboot now\n") as qemu:
        assert qemu.wait() == 0
    assert b"vcpe: user_data does not fit this guest" in (tmp_path / "console").read_bytes()


SHAPING = {
    "linux": "#!/bin/sh\nip address add 198.18.7.2/24 dev lan\nip address add 198.18.8.1/24 dev wan\n"
    "echo 1 >/proc/sys/net/ipv4/ip_forward\ntc qdisc add dev wan root handle 1: htb default 1\n"
    "tc class add dev wan parent 1: classid 1:1 htb rate 1mbit\n",
    "dpdk": "port 198.18.7.2/24\nport 198.18.8.1/24\nshape wan 1000000 32\n",
}


@pytest.mark.parametrize("kind", SHAPING)
def test_a_shaper_holds_its_rate_in_a_guest_whose_kernel_has_misjudged_the_tsc(kind, tester_program, tmp_path):
    image, settings = shutil.copy(built_image(kind), tmp_path / "router.img"), tmp_path / "syslinux.cfg"
    settings.write_text(succeed("mtype", "-i", image, "::syslinux.cfg").rstrip() + " tsc_early_khz=900000\n")
    succeed("mcopy", "-o", "-i", image, settings, "::")
    ports = [
        "--port=device=tap0,address=198.18.7.1,gateway=198.18.7.2",
        "--port=device=tap1,address=198.18.8.2,gateway=198.18.8.1",
    ]
    traffic = ["--stream=from=0,to=1,pps=160,sizes=1518", "--duration=3", "--drain=4"]
    with boot(image, tmp_path, SHAPING[kind]) as qemu:
        try:
            wait_for(lambda: b"vcpe: " in (tmp_path / "console").read_bytes(), 180)
            inside = ("nsenter", f"--net=/proc/{qemu.pid}/ns/net")
            succeed(*inside, "sh", "-ec", "ip link set tap0 up; ip link set tap1 up")
            (stream,) = json.loads(succeed(*inside, tester_program, *ports, *traffic))["streams"]
        finally:
            qemu.terminate()
    # A stall of the emulator can only lower it.
    assert 0.7 < 8 * 1538 * stream["received"] / (stream["arrival_span_ns"] / 1e3) < 1.05


def test_the_short_business_cpe_runs_in_guests(no_lab, tmp_path):
    succeed(VCPE, "run", "emulated-cpe", "-i", "local-vms", "-o", tmp_path / "run", "--strict", timeout=1500)
    check_emulated_cpe(tmp_path / "run", "qemu")


def test_guests_carry_ipv6_through_a_firewall(no_lab, tmp_path):
    keys = {"frames": None, "rate": None, "streams": {"six": {"frame": "imix", "rate": "50 pps", "ip": 6}}}
    campaign = campaign_file(tmp_path, topologies={"name": "own", "functions": "firewall"}, duration="2 s", **keys)
    succeed(VCPE, "run", campaign, "-i", "local-vms", "-o", tmp_path / "run", timeout=900)
    cells = summary(tmp_path / "run")["cells"]
    assert [(it["router"], it["valid_trials"], it["lost"]) for it in cells] == [("linux", 1, 0), ("dpdk", 1, 0)]
