import os
import subprocess
import textwrap

import pytest

from support import FIXTURES
from support.samples import shell_host
from vcpe.audit import platform, pmd
from vcpe.audit.observe import Observation, observe_host
from vcpe.audit.switch import parse_datapath
from vcpe.host.nics import Bound, Nic

POLLERS = {
    "2.9-rxq-show.txt": [(1, 9, False, [("uplink", 0), ("vhu7", 1)]), (1, 25, True, [("uplink", 1)])],
    "3.1-rxq-show.txt": [
        (0, 2, True, [("lan", 0)]),
        (0, 5, False, [("guest", 0), ("guest", 1), ("guest", 2)]),
        (1, 11, True, [("wan", 0)]),
    ],
}
POLLING = {
    "2.7-stats-show.txt": {3: True, 17: True, 19: False},
    "2.17-perf-show.txt": {6: True, 14: False},
    "3.1-perf-show.txt": {2: True, 5: True, 11: True},
    "3.1-stats-show.txt": {2: True, 5: True, 11: True},
}
REFUSAL = "3.1-refusal.txt"


@pytest.mark.parametrize("indent", ["", " "])
def test_each_releases_pmd_output_is_read(indent):
    texts = {path.name: textwrap.indent(path.read_text(), indent) for path in FIXTURES.glob("ovs/*.txt")}
    assert set(texts) == {*POLLERS, *POLLING, REFUSAL}
    for name, expected in POLLERS.items():
        found = pmd.parse_pollers(texts[name])
        assert [(p.numa_node, p.cpu, p.isolated, [(q.port, q.number) for q in p.queues]) for p in found] == expected
    for name, expected in POLLING.items():
        assert pmd.parse_polling(texts[name]) == expected
    with pytest.raises(pmd.Refused, match="please specify an existing datapath"):
        pmd.parse_pollers(texts[REFUSAL])


def test_a_new_switchs_output_is_read():
    heading = "pmd thread numa_id 1 core_id 7:\n"
    queues = "  isolated : true\n  port: a  queue-id:  2 (disabled)  pmd usage: NOT AVAIL\n"
    assert pmd.parse_pollers(heading + queues) == [pmd.Poller(1, 7, True, (pmd.RxQueue("a", 2),))]
    idle = "  Iterations: 0  (-nan us/it)\n  - busy iterations: 0  ( -nan % of used cycles)\n"
    assert pmd.parse_polling(heading + idle) == {7: False}
    with pytest.raises(pmd.Refused, match="cannot connect"):
        pmd.parse_polling("ovs-appctl: cannot connect")


@pytest.mark.parametrize(
    ("kind", "lan", "expected"),
    [
        ("system", "system", "kernel"),
        ("netdev", "system", "userspace"),
        ("netdev", "dpdk: n_rxq=1", "dpdk"),
        ("netdev", "dpdk)\n    wan 2/3: (system", "userspace"),
        ("netdev", "vxlan: key=flow", None),
    ],
)
def test_the_datapath_is_read_from_the_ports(kind, lan, expected):
    text = f"{kind}@ovs-{kind}: hit:0 missed:0\n  br-vcpe:\n    br-vcpe 65534/1: (tap)\n    lan 1/2: ({lan})\n"
    assert parse_datapath(text)[0] == expected


def test_a_real_task_is_read_whatever_its_name(tmp_path):
    cpu = max(os.sched_getaffinity(0))
    program = tmp_path / "a) R (b:c"
    program.symlink_to("/bin/sleep")
    with subprocess.Popen([program, "60"], preexec_fn=lambda: os.sched_setaffinity(0, [cpu])) as process:
        system = observe_host(shell_host(tmp_path), Observation(None)).system
        process.kill()
    (found,) = system.threads(process.pid)
    assert (found.name, found.cpus, found.last_cpu, found.in_kernel) == (program.name, (cpu,), cpu, False)


def test_a_cards_firmware_moderation_and_pause_frames_are_read():
    text = (
        "vendor:0x8086\ndevice:0x1572\ncurrent_link_speed:8.0 GT/s PCIe\ncurrent_link_width:8\n"
        "81:00.0 Ethernet controller: A Card\n\t\t\tMaxPayload 256 bytes, MaxReadReq 512 bytes\n\tSpeed: 10000Mb/s\n"
        "firmware-version: 9.20 0x8000d8c5\nAdaptive RX: on  TX: on\nrx-usecs: 50\nrx-frames: n/a\n"
        "RX:\t\toff\nTX:\t\ton\n"
    )
    assert platform.parse_nic(Nic(name="ens1", driver="i40e", node=1), text) == {
        "model": "A Card",
        "driver": "i40e",
        "NUMA node": "1",
        "firmware": "9.20 0x8000d8c5",
        "speed": "10000Mb/s",
        "PCIe": "8.0 GT/s PCIe, width:8, MaxPayload 256 bytes",
        "interrupt moderation": "Adaptive RX: on, rx-usecs: 50",
        "pause frames": "RX: off, TX: on",
    }
    taken = platform.parse_nic(Nic(name=None, bound=Bound(name="ens1", firmware="9.20")), "")
    assert (taken["firmware"], taken["pause frames"]) == ("9.20 (read before DPDK took it)", "")


def test_memory_modules_are_read_without_their_serial_numbers():
    device = "Memory Device\n\tSize: {}\n\tLocator: A1\n\tType: DDR4\n\tSerial Number: 123\n"
    device += "\tConfigured Memory Speed: 2933 MT/s\n"
    assert (
        platform.parse_modules(device.format("32 GB") + device.format("No Module Installed"))
        == "A1 32 GB DDR4 2933 MT/s"
    )
