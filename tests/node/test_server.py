"""One server's life over SSH, under the production roles. The tests are its steps, in order."""

import base64
import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

import vcpe
from support.lab import BIN, VCPE, run, running_tester, succeed, summary, wait_for
from support.ownership import own_lab
from support.roots import server_root
from support.samples import campaign_file
from support.server import BOOT, DRIVERS, IN_RACK, SLOW, WAN_PCI, audited, having, running_server, share_cores
from support.server_disk import ADDRESS, OWN_PARAMETERS
from vcpe.host.shell import words
from vcpe.measure.tracing.tracer import WITH_TRACEFS

pytestmark = pytest.mark.lab

CABLED = {"lab_ports": {"lan": "eno2", "wan": WAN_PCI}, "lab_tester_ports": {"lan": "lan0", "wan": "wan0"}}
TUNED = CABLED | {"lab_profile": "tuned", "lab_reboot_ok": True}
BASELINE = CABLED | {"lab_profile": "baseline", "lab_reboot_ok": True}
FILES = "find /etc /boot /var/lib/vcpe /run/vcpe -newer /root/.ssh/authorized_keys -type f -printf '%p %T@\\n' || true"
MANAGEMENT_IRQ = "basename $(dirname $(grep -l 'virtio.-input' /sys/kernel/irq/*/actions))"
# sos runs a plain ovs-appctl, which finds a switch by who locks its pid file. Ours has a socket of a fixed name.
AS_A_STOCK_SWITCH = """
import fcntl, os, subprocess, sys
os.chdir(os.environ.setdefault("OVS_RUNDIR", "/run/vcpe/switch"))
with open("ovs-vswitchd.pid", "w") as file:
    fcntl.lockf(file, fcntl.LOCK_EX)
    print(os.getpid(), file=file, flush=True)
    os.symlink("vswitchd.ctl", f"ovs-vswitchd.{os.getpid()}.ctl")
    subprocess.run(sys.argv[1:], check=True)
"""
# Each datagram meets 40,000 rules in the interrupt's thread, so a burst outlasts the emulator's own stalls.
COSTLY_RULES = """{
echo 'table ip costly { chain rules {'; seq -f 'udp length %g' 1001 1200; echo '}'
echo 'chain input { type filter hook input priority 0;'; seq 200 | sed 's/.*/udp dport 9 jump rules/'; echo '}; }'
} | nft -f -"""
FLOOD = f"""
import socket, time
link = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
for _ in range(5):
    time.sleep(2.5)
    [link.sendto(b"x", ("{ADDRESS}", 9)) for _ in range(60)]
"""


@pytest.fixture(scope="module")
def server(roots_ahead, tmp_path_factory):
    root = roots_ahead["server"].result() if roots_ahead else server_root()
    # This machine's part of the lab goes first, and from inside the rack, where its ports are.
    with running_server(root, tmp_path_factory.mktemp("server")) as running, own_lab(enter=IN_RACK):
        yield running


def command(server, *argv, groups=("compute",), **variables):
    return run(*IN_RACK, VCPE, *argv, "-i", server.inventory(groups, **variables), timeout=1200)


def play(server, name, *options, groups=("compute",), **variables):
    argv = [BIN / "ansible-playbook", "-i", server.inventory(groups, **variables), f"playbooks/{name}.yml", *options]
    done = run(*IN_RACK, *argv, timeout=1200)
    output = done.stderr + done.stdout
    assert done.returncode == 0, output[-3000:]
    return int(re.search(r"server +: ok=\d+ +changed=(\d+)", output)[1]), output


def audit(server, **variables):
    return audited(command(server, "audit", "--json", **variables), "server")


def measure(server, folder, profile, **variables):
    files = {"campaign_file": campaign_file(folder, profiles=profile, **SLOW), "campaign_output": folder / "run"}
    _, shown = play(server, "campaign", "--diff", "-e", json.dumps(files, default=str), **variables)
    (cell,) = summary(folder / "run")["cells"]
    assert (cell["valid_trials"], cell["lost"]) == (1, 0)
    assert cell["received"] >= 118
    return vcpe.load_run(folder / "run").trials[-1], shown


def test_a_stock_server_fails_the_tuned_audit_and_no_refusal_or_check_changes_it(server):
    before = server.shell(f"{BOOT}; {FILES}; {DRIVERS}")
    code, rules, _ = audit(server, **TUNED)
    assert code == 1
    assert having("applied", rules) == {"mitigations_off", "security_modules_off"}

    forbidden = command(server, "up", **TUNED | {"lab_reboot_ok": False})
    assert forbidden.returncode == 2
    assert "server: this needs 1 reboot, and none is allowed" in forbidden.stderr

    management = command(server, "up", **TUNED | {"lab_ports": {"lan": "eno1", "wan": "eno3"}})
    assert management.returncode == 2
    assert "lab_ports names eno1, which carries an SSH connection. Its free ports: eno2, eno3." in management.stderr

    doctor = command(server, "doctor", **TUNED | {"lab_ports": {"lan": "eno9", "wan": "eno3"}, "lab_reboot_ok": False})
    assert (doctor.returncode, re.findall(r"blocked (.*?): ", doctor.stdout)) == (3, ["ports", "profile"])
    assert "port eno3: virtio-pci, on NUMA node 1" in doctor.stdout

    changed, shown = play(server, "site", "--check", "--diff", **TUNED)
    assert changed > 0
    for expected in ("this takes 1 reboot", "isolcpus=managed_irq,domain,2-5", "+[sysfs]", f"+{WAN_PCI}: vfio-pci"):
        assert expected in shown
    assert server.shell(f"{BOOT}; {FILES}; {DRIVERS}") == before


def test_tuned_is_applied_with_one_reboot_and_passes_its_audit(server):
    boot = server.shell(BOOT)
    play(server, "site", **TUNED)
    assert server.shell(BOOT) != boot
    state = "cat /sys/kernel/realtime /sys/devices/system/cpu/isolated /sys/devices/system/cpu/nohz_full"
    pages = "cat /sys/devices/system/node/node?/hugepages/hugepages-1048576kB/nr_hugepages"
    found = server.shell(f"{state}; {pages}; {DRIVERS}; sysctl -n vm.stat_interval")
    assert found.split() == ["1", "2-5", "2-5", "1", "2", "vfio-pci", "vfio-pci", "300"]
    stock_lines = server.shell(r"grep -E '^\s+linux\s' /boot/grub/grub.cfg | grep -v -e -rt-")
    assert "isolcpus" not in stock_lines, "the old kernel boots as it did"

    code, rules, found = audit(server, **TUNED)
    assert (code, having("unavailable", rules), having("unknown", rules)) == (0, {"fixed_frequency"}, set())
    assert having("passed", rules) >= {"queue_numa", "siblings", "stray_tasks", "stray_irqs", "vhost_sockets"}
    assert server.shell("cat /sys/devices/system/machinecheck/machinecheck2/ignore_ce") == "1"
    assert found["platform"][f"NIC {WAN_PCI} NUMA node"] == "1"


def three_audits(server, folder):
    """As found: of the live host, of our snapshot and of its sosreport."""
    before = server.shell(FILES)
    # Without the tester, which is this machine.
    hosts = yaml.safe_load(server.inventory().read_text())
    del hosts["all"]["children"]["tester"]
    (folder / "alone.yml").write_text(yaml.safe_dump(hosts))
    saved = succeed(*IN_RACK, VCPE, "snapshot", "-i", folder / "alone.yml", "-o", folder / "ours", timeout=600)
    assert saved.split() == [str(folder / "ours/server.snapshot.json")]
    assert server.shell(FILES) == before
    plugins = "host,release,kernel,hardware,processor,numa,memory,process,openvswitch"
    server.shell(
        f"rm -f /var/tmp/sosreport-*; {words('python3', '-c', AS_A_STOCK_SWITCH)} "
        "sos report --batch --tmp-dir=/var/tmp -z gzip "
        f"--only-plugins={plugins} -k process.lsof=off --skip-commands='modinfo*,*ofctl*,journalctl*' >&2",
        timeout=900,
    )
    (folder / "sos.tgz").write_bytes(base64.b64decode(server.shell("base64 /var/tmp/sosreport-*.tar.gz")))
    stored = (audited(run(VCPE, "audit", "--json", folder / name), "server") for name in ("ours", "sos.tgz"))
    codes, rules, found = zip(audit(server, lab_profile="as-found"), *stored, strict=True)
    assert codes == (0, 0, 0)
    assert found[0]["intent"] == found[1]["intent"] == found[2]["intent"]
    known = [{name for name, rule in each.items() if rule["state"] != "unknown"} for each in rules]
    in_all = set.intersection(*known)
    assert in_all >= {
        "datapath",
        "realtime_kernel",
        "isolation",
        "queues_polled",
        "queue_numa",
        "stray_irqs",
        "siblings",
    }
    # Only the live audit knows our router by its name.
    for name in in_all - {"router"}:
        # A knob's details, in brackets, say what its value was read from.
        live, ours, sos = (it[name] | {"found": it[name].get("found", "").partition(" (")[0]} for it in rules)
        assert live == ours == sos
    return [{piece["rule"]: piece["severity"] for piece in each["advice"]} for each in found]


def test_as_found_it_gets_no_severe_advice_live_nor_from_a_snapshot_or_a_sosreport(server, tmp_path):
    assert [advice for advice in three_audits(server, tmp_path) if "severe" in advice.values()] == []


def test_a_second_apply_changes_nothing(server):
    boot = server.shell(BOOT)
    assert (play(server, "site", **TUNED)[0], server.shell(BOOT)) == (0, boot)


def test_the_switchs_knobs_take_effect_on_cards_and_the_cpu_time_is_measured_from_afar(server, tmp_path):
    turned = {"pmd_count": 1, "pmd_sleep": "500 us", "tx_flush": "20 us", "queue_size": 128, "emc": False, "smc": True}
    trial, _ = measure(server, tmp_path, [{"name": "turned", "base": "tuned", **turned}], **TUNED)
    assert [knob.name for knob in trial.audit.knobs if knob.state == "applied"][-len(turned) :] == list(turned)
    # The router spins on a tickless CPU, and the PMD sleeps.
    assert 0 < trial.usage.switch < trial.usage.functions == pytest.approx(1, abs=0.15)


def test_frames_cross_the_vfio_ports(server, tmp_path):
    trial, _ = measure(server, tmp_path, "tuned", **TUNED)
    assert trial.audit.failures() == []
    assert (trial.audit.port_types["wan"], trial.audit.tester.node) == ("dpdk", "here")
    assert trial.counters["switch.wan.sent"] >= trial.streams[0].received


def test_an_interrupt_load_on_a_pmds_cpu_is_the_first_cause_although_the_tester_is_on_another_host(server, tmp_path):
    irq = server.shell(MANAGEMENT_IRQ)
    before = server.shell(f"cat /proc/irq/{irq}/smp_affinity_list")
    campaign = campaign_file(tmp_path, profiles="tuned", trace=True, **SLOW | {"duration": "15 s"})
    files = {"campaign_file": str(campaign), "campaign_output": str(tmp_path / "run")}

    def plant():
        """Only now, since tuning moves the interrupt away."""
        wait_for(lambda: running_tester(15), 600)
        server.shell(f"echo 2 >/proc/irq/{irq}/smp_affinity_list")
        succeed(*IN_RACK, sys.executable, "-c", FLOOD)

    server.shell(COSTLY_RULES)
    # Or this machine, which really is its hypervisor, would hold CPU 2 for longer than the interrupts do.
    share_cores(server.folder, (0, 1, 2))
    with ThreadPoolExecutor(1) as planter:
        planted = planter.submit(plant)
        play(server, "campaign", "-e", json.dumps(files), **TUNED)
        planted.result()
    share_cores(server.folder, (0, 1))
    server.shell(f"nft delete table ip costly; echo {before} >/proc/irq/{irq}/smp_affinity_list")

    first, *_ = summary(tmp_path / "run")["causes"]
    assert (first["kind"], first["name"], first["cpu"]) == ("interrupt", "softirq NET_RX of eno1", 2)
    assert all(frame.clock_error_ns for frame in vcpe.load_run(tmp_path / "run").trials[0].trace.frames)
    assert server.shell(words(*WITH_TRACEFS, "ls", "/sys/kernel/tracing/instances")) == ""


def test_the_audit_finds_what_was_changed_by_hand(server, tmp_path):
    irq = server.shell(MANAGEMENT_IRQ)
    server.shell(
        "systemd-run --quiet --unit=stray taskset -c 5 sleep 600; chmod o+w /run/vcpe/chain/r1-lan.sock; "
        f"echo 5 >/proc/irq/{irq}/smp_affinity_list; export OVS_RUNDIR=/run/vcpe/switch; "
        "ovs-vsctl --timeout=60 set Open_vSwitch . other_config:pmd-cpu-mask=0xe"
        " -- set Interface wan other_config:pmd-rxq-affinity=0:1"
    )
    code, rules, _ = audit(server, **TUNED)
    assert code == 1
    assert having("failed", rules) == {
        "pinning",
        "queue_numa",
        "siblings",
        "stray_irqs",
        "stray_tasks",
        "vhost_sockets",
    }
    for advice in three_audits(server, tmp_path):
        assert (advice["siblings"], advice.keys() >= {"queue_numa", "stray_irqs", "stray_tasks"}) == ("severe", True)


def test_a_campaign_turns_it_into_the_baseline_and_frames_cross_the_kernels_switch(server, tmp_path):
    trial, shown = measure(server, tmp_path, "baseline", **TUNED)
    assert f"-{WAN_PCI}: vfio-pci" in shown.partition("boot_kernel : Reboot")[2], "the binding outlasted the reboot"
    assert (trial.audit.datapath, trial.audit.port_types["eno3"]) == ("kernel", "system")
    assert {knob.state for knob in trial.audit.knobs} == {"applied"}
    assert trial.audit.failures() == []

    assert command(server, "down", **BASELINE).returncode == 0
    assert "-rt-" not in server.shell("uname -r")
    assert server.shell("cut -d ' ' -f 3- /proc/cmdline") == f"ro {OWN_PARAMETERS}"
    left = "ls /etc/driverctl.d /var/lib/vcpe | grep -v ^/; systemctl is-enabled tuned; sysctl -n vm.stat_interval"
    assert server.shell(f"{DRIVERS}; {left}").split() == ["virtio-pci", "virtio-pci", "disabled", "1"]
    assert server.shell("ls /sys/class/net; ls -d /run/vcpe; pgrep ovs; true").split() == ["eno1", "eno2", "eno3", "lo"]


def test_the_playbook_searches_over_ssh_and_the_kernels_switch_beats_af_xdp_on_cost(server, tmp_path):
    keys = {"profiles": "baseline", "gates": {"metric": "latency_p50", "max": "1 s"}, **SLOW}
    campaign = campaign_file(tmp_path, **keys, tune={"datapath": ["kernel", "afxdp"]})
    files = {"campaign_file": str(campaign), "campaign_output": str(tmp_path / "search")}
    _, shown = play(server, "tune", "-e", json.dumps(files), **BASELINE)
    assert command(server, "down", **BASELINE).returncode == 0

    found = {
        it["knobs"]["datapath"]: it for it in json.loads((tmp_path / "search/tune.json").read_text())["candidates"]
    }
    assert "The cheapest profile that meets the SLA is baseline datapath=kernel" in shown
    assert found["afxdp"]["search"]["latency_us"] > 0
    assert 0 < found["kernel"]["cpus"] < found["afxdp"]["cpus"]


def test_the_local_labs_baseline_takes_the_kernel_datapath(server, tmp_path):
    trial, _ = measure(server, tmp_path, "baseline", groups=("compute", "tester"), lab_local=True)
    masks = server.shell("ip netns exec vcpe-node sh -c 'cat /sys/class/net/?an/queues/rx-0/rps_cpus'")
    assert [int(mask, 16).bit_count() for mask in masks.split()] == [1, 1]
    assert command(server, "down", **BASELINE).returncode == 0
    assert (trial.audit.datapath, trial.audit.local) == ("kernel", True)


def test_a_strangers_switch_is_audited_as_found_and_is_not_taken_over(server):
    server.shell("systemctl start openvswitch-switch; ovs-vsctl --timeout=60 add-br theirs -- add-port theirs eno2")
    code, rules, found = audit(server, lab_profile="as-found")
    refused = command(server, "up", **BASELINE)
    server.shell("ovs-vsctl --timeout=60 del-br theirs; systemctl stop openvswitch-switch ovs-vswitchd ovsdb-server")

    assert (code, rules["datapath"]["found"], found["port_types"]) == (0, "kernel", {"eno2": "system"})
    assert having("recorded", rules) == set(rules)
    assert (refused.returncode, "another Open vSwitch runs here" in refused.stderr) == (2, True)


def test_the_testers_host_is_tuned_with_the_opt_in_knobs_and_times_frames_on_vfio_ports(server, tmp_path):
    knobs = {"mitigations_off": True, "security_modules_off": True, "polling_idle": False, "realtime_kernel": False}
    role = {"groups": ("tester",), "lab_profile": {"base": "tuned"} | knobs, "lab_reboot_ok": True}
    trial, _ = measure(server, tmp_path, "as-found", **role, lab_tester_backend="dpdk")
    found = trial.audit.tester
    rules = {rule.name: rule.plain() for rule in (*found.knobs, *found.checks)}
    assert (trial.audit.failures(), found.host.isolated_cpus) == ([], (2, 3))
    assert having("applied", rules) >= {"isolation", "irq_affinity", *knobs}
    of_cpus = {"periodic_stalls", "siblings", "stray_tasks", "stray_irqs"}
    assert having("passed", rules) == {"nic_drivers", "pause_frames", "hugepage_reserve", *of_cpus}
    assert (trial.backend, server.shell(DRIVERS).split()) == ("dpdk", ["vfio-pci", "vfio-pci"])
    assert summary(tmp_path / "run")["floor"]["loop"] == "a DPDK ring"
