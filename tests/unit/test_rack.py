"""What a rack of real servers needs, and no emulated one shows."""

import dataclasses
from unittest import mock

import pytest

from support.hosts import ON_CLOUD, PORTS, host_vars, layout, server, server_facts, tuned_server_evidence
from support.samples import PROBE, measurement, shell_host, stored_run
from vcpe import addresses, lifetime
from vcpe.analysis import cards
from vcpe.analysis.caveats import about_lab
from vcpe.errors import InputError
from vcpe.host.nics import Bound, Nic
from vcpe.measure import tester
from vcpe.measure.counters import read_counters
from vcpe.node.machine import describe_server
from vcpe.node.tuning import boot, fallback, knobs, plan
from vcpe.precheck import doctor
from vcpe.records.node_view import SMIS, NodeView
from vcpe.spec.host_vars import Ports
from vcpe.spec.profiles import shipped_profile

LOADER = boot.Loader(grub=True, own_parameters=("quiet",), realtime_installed=False, iommu_tables=True)
TUNED = shipped_profile("tuned")


def with_two_pairs(**variables):
    """A tester's host with a card on each NUMA node."""
    found = [
        Nic(name=f"{side}{node}", pci=f"0000:{node}1:00.{index}", driver="ice", node=node)
        for node in (0, 1)
        for index, side in enumerate(("lan", "wan"))
    ]
    own = host_vars("timer", is_node=False, is_tester=True, **variables)
    return describe_server(own, server_facts(), found, [nic.name for nic in found])


def plan_for_pair(machine, node):
    return tester.plan_tester(machine, "tester", Ports(lan=f"lan{node}", wan=f"wan{node}"))


def test_the_tester_has_a_core_and_hugepages_beside_each_pair_of_ports():
    machine = with_two_pairs(tester_backend="dpdk")
    assert [plan_for_pair(machine, node).cpu for node in (0, 1)] == [1, 4]
    assert (machine.plan.isolated, machine.plan.hugepages_mb) == ((1, 4, 9, 12), {0: 1024, 1: 1024})
    assert machine.overrides.pmd == machine.plan.pmd, "the role tuning plans the same"
    assert [plan_for_pair(with_two_pairs(nic_node=0), node).cpu for node in (0, 1)] == [1, 1]


def test_a_card_that_dpdk_drives_gets_its_low_latency_option_and_time_for_a_switchs_port():
    def argv(backend):
        planned = plan_for_pair(with_two_pairs(tester_backend=backend), 0)
        return tester.arguments(planned, list(addresses.endpoints(1)), PROBE, "out")

    assert {"0000:01:00.0,rx_low_latency=1", "--resolve=45.0"} <= set(argv("dpdk"))
    assert "--resolve=4.0" in argv("af_packet")
    for driver, option in (("ice", ",rx_low_latency=1"), ("ixgbe", "")):
        taken = {"driver": "vfio-pci", "bound": Bound(name="ens1f1", firmware="1", driver=driver)}
        planned = layout(machine=server(driver=driver, wan=taken))
        assert planned.bridge.ports[-1].options == {"dpdk-devargs": PORTS["wan"] + option}
        assert f"-a {PORTS['wan']}{option} " in planned.switch.other_config["dpdk-extra"]


@pytest.mark.parametrize(("profile", "send_ring", "own_cores"), [("tuned", True, True), ("baseline", False, False)])
def test_a_guest_gets_the_long_rings_that_qemu_allows_and_idles_on_cores_of_its_own(profile, send_ring, own_cores):
    line = " ".join(layout(profile, machine=server(profile, runtime="qemu")).vnfs[0].daemon.argv)
    assert (line.count("rx_queue_size=1024"), "tx_queue_size" in line, "cpu-pm=on" in line) == (2, send_ring, own_cores)


def test_a_real_time_kernel_keeps_uefis_services():
    def parameters(profile, **loader):
        return plan.plan_tuning(server(), LOADER.model_copy(update=loader), profile).boot.parameters

    assert "efi=runtime" in parameters(TUNED, uefi=True)
    assert "efi=runtime" not in parameters(TUNED) + parameters(shipped_profile("baseline"), uefi=True)
    assert "efi=runtime" not in parameters(TUNED, uefi=True, own_parameters=("efi=noruntime",))
    uefi, given = LOADER.model_copy(update={"uefi": True}), parameters(TUNED, uefi=True)
    assert boot.planned(True, given[:-1], uefi).parameters == given, "as the role boot_kernel plans it again"


def test_only_the_interrupts_on_isolated_cpus_are_moved(tmp_path):
    for irq, cpu in {1: "0", 2: "4", 3: "14", 4: "1", 5: ""}.items():
        (tmp_path / str(irq)).mkdir()
        (tmp_path / f"{irq}/effective_affinity_list").write_text(f"{cpu}\n")
    (tmp_path / "3/smp_affinity_list").mkdir()  # as a managed one, it cannot be written
    script = knobs.move_irqs_script(server().plan, server_facts()).replace("/proc/irq", str(tmp_path))
    shell_host(tmp_path).output(script, "move them")
    written = {path.parent.name: path.read_text() for path in tmp_path.glob("*/smp_affinity_list") if path.is_file()}
    assert written == {"2": "0-3,7-11,15\n"}


def test_the_kernels_threads_are_raised_above_a_real_time_vcpu_and_lowered_again(tmp_path):
    """With a made-up /proc, and a chrt that only speaks."""
    threads = {
        11: ("ksoftirqd/5", 2, 0),
        12: ("ktimers/5", 2, 1),
        13: ("rcuc/14", 2, 1),
        14: ("rcub/0", 2, 1),
        15: ("ktimers/1", 2, 1),  # of a housekeeping CPU
        16: ("ktimers/4", 99, 0),  # not the kernel's
        17: ("irq_work/4", 2, 50),
    }
    for pid, (name, parent, priority) in threads.items():
        (tmp_path / str(pid)).mkdir()
        (tmp_path / f"{pid}/stat").write_text(f"{pid} ({name}) S {parent}{' 0' * 35} {priority} 1 0\n")
    (tmp_path / "chrt").write_text('#!/bin/sh\necho "$*"\n')
    (tmp_path / "chrt").chmod(0o755)
    whole = plan.plan_tuning(server(**ON_CLOUD), LOADER, TUNED).tuned_script
    script = whole[whole.index("undo=") :].replace("/proc", str(tmp_path)).replace("/run", str(tmp_path))

    def calls(word):
        return shell_host(tmp_path).output(f"PATH={tmp_path}:$PATH; set -- {word}\n{script}", word).splitlines()

    assert calls("start") == ["--fifo --pid 2 11", "--fifo --pid 2 12", "--fifo --pid 4 13", "--fifo --pid 4 14"]
    assert calls("start") == []
    assert calls("stop") == ["--other --pid 0 11", "--fifo --pid 1 12", "--fifo --pid 1 13", "--fifo --pid 1 14"]
    assert "chrt" not in plan.plan_tuning(server(), LOADER, TUNED).tuned_script


def test_the_last_good_boot_has_only_the_parameters_that_we_gave_it():
    stock = "BOOT_IMAGE=/vmlinuz root=UUID=1 ro quiet"
    assert fallback.running_boot("6.1", f"{stock} typed=by-hand", LOADER) == "6.1\n\n"
    ours = f"{stock} memmap=4G$0x1 vcpe.tuning=1"
    assert fallback.running_boot("6.1-rt", ours, LOADER) == "6.1-rt\n'memmap=4G$0x1' vcpe.tuning=1\n"


def examined(machine, **loader):
    with (
        mock.patch.object(boot, "read_loader", return_value=LOADER.model_copy(update=loader)),
        mock.patch("vcpe.host.ovs.other_switches", return_value=set()),
    ):
        found = doctor.examine(mock.Mock(), machine, [(machine.vars.profile, machine.vars.topology)])
    return [f"{it.state} {it.subject}: {it.detail}" for it in found]


def test_doctor_lists_every_obstacle_at_once_with_its_fix():
    wan = {"needed_because": "carries the default route", "group_mates": ("0000:81:00.2",), "carrier": False}
    machine = server(host=server_facts(memory_mb={0: 9000, 1: 3000}), wan=wan, topology="chain-3")
    told = examined(machine, iommu_tables=False, ice_package=False, own_parameters=("idle=halt",))
    expected = [
        ("limited port 0000:81:00.1", "Check its cable"),
        ("blocked ports", "Its free ports: ens1f0"),
        ("blocked CPUs and NUMA", "Set lab_cpus: {routers: 3}"),
        ("blocked boot", "Take that out"),
        ("blocked IOMMU", "Turn on VT-d"),
        ("blocked IOMMU", "move it to another slot"),
        ("blocked firmware", "Install firmware-intel-misc"),
        ("blocked memory", "Add memory"),
    ]
    for line, (subject, fix) in zip([it for it in told if not it.startswith("ok")], expected, strict=True):
        assert (line.partition(": ")[0], fix in line) == (subject, True)


def test_a_plan_that_does_not_fit_hides_no_other_obstacle():
    told = examined(server(wan={"node": 0}), iommu_tables=False)
    assert [it.partition(":")[0] for it in told if it.startswith("blocked")] == [
        "blocked CPUs and NUMA",
        "blocked IOMMU",
    ]


def test_doctor_says_where_a_failed_boot_would_not_fall_back():
    assert examined(server(reboot_ok=True))[-1] == "ok profile: tuned needs a reboot"
    assert "will not fall back by itself" in examined(server(reboot_ok=True), remembers=False)[-2]
    assert examined(server())[-1] == "blocked profile: tuned needs a reboot. Set lab_reboot_ok: true."


@pytest.mark.parametrize(
    ("platform", "caveat"),
    [
        ({"NIC a driver": "vfio-pci, in place of i40e"}, "may hold a frame in a for up to 32 µs"),
        ({"NIC a interrupt moderation": "Adaptive RX: off, rx-usecs: 8"}, "moderated the interrupts of a"),
        ({"NIC a NUMA node": "0", "NIC b NUMA node": "1"}, "The tester's ports are on NUMA nodes 0 and 1"),
    ],
)
def test_a_card_that_adds_to_the_latency_is_a_caveat(platform, caveat):
    node = tuned_server_evidence().audit()
    sound = {
        "NIC a driver": "i40e",
        "NIC a interrupt moderation": "Adaptive RX: off, rx-usecs: 0",
        "NIC a NUMA node": "1",
    }

    def told(facts, isolated):
        own = node.model_copy(update={"platform": facts, "host": server_facts(isolated_cpus=isolated)})
        return " ".join(cards.caveats({"tuned": [node.model_copy(update={"tester": own})]}))

    assert caveat in told(sound | platform, (4,))
    assert told(sound, (1,)) + told(sound | {"NIC b NUMA node": "0"}, (1, 4)) == ""


def test_the_firmwares_interrupts_are_counted_and_told(tmp_path):
    (tmp_path / "msr").write_bytes(bytes(0x34) + (7).to_bytes(8, "little"))
    plain, chain = shell_host(tmp_path), layout("baseline").running.model_copy(update={"daemons": (), "vnfs": ()})
    chain = chain.model_copy(update={"switch": chain.switch.model_copy(update={"bridges": ()})})
    for name, counters in (("msr", {SMIS: 7}), ("absent", {})):
        device = str(tmp_path / name)
        host = dataclasses.replace(
            plain, run=lambda it, stdin, to=device: plain.run(it.replace("/dev/cpu/0/msr", to), stdin)
        )
        assert read_counters(host, chain) == counters
    run = stored_run(
        tmp_path, lambda trial: [(measurement(), NodeView(counters={SMIS: 3 * (trial.profile == "tuned")}))]
    )
    told = [line for line in about_lab(run, 2, None) if "SMI" in line]
    assert told == ["In the trials of tuned, the node's firmware stopped every CPU for 3 SMIs."]


def test_a_control_machine_that_is_not_linux_is_named():
    with mock.patch("platform.system", return_value="Darwin"), pytest.raises(InputError, match="this is macOS"):
        lifetime.require_linux()
