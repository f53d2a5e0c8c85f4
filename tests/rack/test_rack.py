"""docs/real-lab.md, step by step, with one node that plays both parts. Emulation proves function, never latency."""

import contextlib
import re

import pytest
import yaml

import vcpe
from support.lab import BIN, VCPE, background, run, succeed, summary, wait_for
from support.rack import running_rack
from support.roots import rack_root
from support.samples import campaign_file
from support.server import BOOT, DRIVERS, IN_RACK, SLOW, audited, having
from support.server_disk import OWN_PARAMETERS

pytestmark = pytest.mark.lab

TUNED = {"name": "tuned", "base": "tuned", "polling_idle": False}
FILES = "find /etc /boot /var/lib/vcpe /run/vcpe -newer /run/vcpe-test -type f || true"
THREADS = "ps -eLo tid=,rtprio=,comm="


@pytest.fixture(scope="module")
def rack(tmp_path_factory):
    with running_rack(rack_root(), tmp_path_factory.mktemp("rack")) as hosts:
        yield hosts


@pytest.fixture(scope="module")
def node(rack):
    return rack[0]


class Folder:
    """What `vcpe init` made, and the commands that the engineer types in it."""

    def __init__(self, path):
        self.path, self._inventory = path, path / "inventory/hosts.yml"

    def edit(self, change):
        inventory = yaml.safe_load(self._inventory.read_text())
        change(inventory["all"])
        self._inventory.write_text(yaml.safe_dump(inventory))

    def set(self, **variables):
        self.edit(lambda every: every["children"]["compute"]["hosts"]["tuned-1"].update(variables))

    def attempt(self, *argv):
        return run(*IN_RACK, VCPE, *argv, "-i", "inventory", cwd=self.path, timeout=2400)

    def vcpe(self, *argv):
        return succeed(*IN_RACK, VCPE, *argv, "-i", "inventory", cwd=self.path, timeout=2400)

    @contextlib.contextmanager
    def killed_bring_up(self):
        """Yields a way to wait until a condition holds on a host. The command is killed when the block ends."""
        with background(*IN_RACK, "env", "-C", self.path, VCPE, "up", "-i", "inventory") as command:

            def holds(host, condition):
                assert command.poll() is None, command.stderr.read()
                return host.attempt(f"for _ in $(seq 30); do {condition} && exit; sleep 1; done; false").returncode == 0

            yield lambda host, condition: wait_for(lambda: holds(host, condition), 1200)

    def play(self, *argv):
        done = run(*IN_RACK, BIN / "ansible-playbook", *argv, cwd=self.path, timeout=1200)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr
        return done.stdout + done.stderr


@pytest.fixture(scope="module")
def lab(rack, tmp_path_factory):
    node, tester = rack
    folder = Folder(tmp_path_factory.mktemp("engineer") / "my-lab")
    succeed(VCPE, "init", folder.path, "-i", "example-lab")

    def describe(every):
        login = {"ansible_ssh_common_args": " ".join(node.ssh_options), "ansible_timeout": 60}
        every["vars"] |= login | {"lab_secrets_dir": str(folder.path / "secrets")}
        every["children"]["tester"]["hosts"]["tester-1"] |= {"ansible_host": tester.address, "lab_profile": "as-found"}
        del every["children"]["compute"]["hosts"]["baseline-1"]

    folder.edit(describe)
    cables = {"lab_ports": {"lan": "eno2", "wan": "eno3"}, "lab_tester_ports": {"lan": "lan0", "wan": "wan0"}}
    folder.set(ansible_host=node.address, lab_profile=TUNED, **cables)
    return folder


def audit(lab):
    return audited(lab.attempt("audit", "--json"), "tuned-1")[:2]


def threads(node, name):
    """The id, the allowed CPUs and the real-time priority of each that matches, in the order of their names."""
    found = [line.split(None, 2) for line in node.shell(THREADS).splitlines()]
    matching = sorted((comm, int(tid), priority) for tid, priority, comm in found if re.fullmatch(name, comm))
    allowed = node.shell("; ".join(f"taskset --cpu-list --pid {tid}" for _, tid, _ in matching)).splitlines()
    return [(tid, line.split()[-1], priority) for (_, tid, priority), line in zip(matching, allowed, strict=True)]


def assert_runs_tuned_routers(node, count):
    assert node.shell("cat /sys/kernel/realtime /sys/devices/system/cpu/isolated").split() == ["1", "1-5"]
    vcpus = threads(node, r"CPU \d/KVM")
    assert [priority for _, _, priority in vcpus] == ["-"] * count + ["1"] * count
    assert len({cpus for _, cpus, _ in vcpus} & {"2", "3", "4", "5"}) == 2 * count
    assert [cpus for _, cpus, _ in threads(node, r"pmd-c\d+/.*")] == ["1"]
    ports = node.shell("ovs-vsctl --timeout=60 --bare --columns=type find Interface link_state=up").split()
    assert (ports.count("dpdkvhostuserclient"), ports.count("dpdk")) == (2 * count, 2)
    assert node.shell(DRIVERS).split() == ["vfio-pci", "vfio-pci"]
    on_hugepages = "for pid in $(pgrep qemu-system); do grep HugetlbPages /proc/$pid/status; done"
    assert re.findall(r"\d+", node.shell(on_hugepages)) == ["1048576"] * count


def test_the_doctor_and_a_check_find_the_way_free_and_change_nothing(lab, node):
    before = node.shell(f"touch /run/vcpe-test; {BOOT}; {DRIVERS}")
    done = lab.attempt("doctor")
    assert re.findall(r"blocked (.*?): ", done.stdout) == ["profile"]
    assert "this takes 1 reboot" in lab.play("vcpe.lab.site", "--check", "--diff")
    lab.edit(lambda every: every["vars"].update(lab_reboot_ok=True))
    lab.vcpe("doctor")
    assert node.shell(f"{BOOT}; {DRIVERS}; {FILES}") == before


def test_bring_up_gets_further_each_time_that_it_is_killed(lab, rack):
    node, tester = rack
    with lab.killed_bring_up() as until:
        until(tester, "mariadb -e 'SELECT 1 FROM neutron.networks'")
        tester.shell("systemctl kill --signal=KILL mariadb")
    with lab.killed_bring_up() as until:
        until(node, "test -e /sys/kernel/realtime")
    with lab.killed_bring_up() as until:
        until(node, "test -e /var/lib/vcpe/compute-node.stamp && pgrep -x ovs-vswitchd")
    with lab.killed_bring_up() as until:
        until(node, "ls /run/libvirt/qemu/*.xml")
    assert tester.shell("mariadb -N -e 'SELECT COUNT(*) FROM nova.instances'") == "1"


def test_nova_boots_a_real_time_router_under_kvm(lab, node):
    lab.vcpe("up")
    assert_runs_tuned_routers(node, 1)


def test_and_then_two_which_pass_the_audit(lab, node):
    boot = node.shell(BOOT)
    lab.set(lab_topology="chain")
    lab.vcpe("up")
    assert_runs_tuned_routers(node, 2)
    code, rules = audit(lab)
    assert (code, having("unavailable", rules), having("unknown", rules)) == (0, {"fixed_frequency"}, set())
    assert having("passed", rules) >= {"nova_pinning", "priorities", "guest_poller", "stray_tasks", "stray_irqs"}
    assert node.shell(BOOT) == boot


def test_a_vcpu_that_was_moved_by_hand_fails_the_audit_by_name(lab, node):
    tid, cpu, _ = threads(node, "CPU 0/KVM")[0]
    node.shell(f"echo 0 >/sys/fs/cgroup$(cut -d : -f 3 /proc/{tid}/cgroup)/cpuset.cpus")
    code, rules = audit(lab)
    node.shell(f"echo {cpu} >/sys/fs/cgroup$(cut -d : -f 3 /proc/{tid}/cgroup)/cpuset.cpus")
    assert (code, having("failed", rules)) == (1, {"nova_pinning", "siblings"})
    assert re.search(rf"Nova has vCPU 0 of r\d on CPU {cpu}, but its thread has it on 0\.", str(rules["nova_pinning"]))


def test_one_campaign_measures_both_profiles_through_both_topologies(lab):
    # With this seed it begins with the chain that stands, and ends with the one that the next test wants.
    keys = {"profiles": [TUNED, "baseline"], "topologies": ["single", "chain"], "order": "grouped", "seed": 0}
    lab.vcpe("run", campaign_file(lab.path, **keys, **SLOW).name, "-o", "run")
    found = summary(lab.path / "run")
    cells = {(cell["profile"], cell["topology"]): (cell["valid_trials"], cell["lost"]) for cell in found["cells"]}
    assert cells == {(profile, chain): (1, 0) for profile in ("baseline", "tuned") for chain in ("single", "chain")}
    audits = [trial.audit for trial in vcpe.load_run(lab.path / "run").trials]
    assert {(it.profile, it.datapath, it.host.realtime, it.host.kvm) for it in audits} == {
        ("baseline", "kernel", False, True),
        ("tuned", "dpdk", True, True),
    }
    assert [it.failures() for it in audits] == [[]] * len(audits)


def test_going_back_leaves_a_stock_server_with_no_guest(lab, node):
    lab.set(lab_profile="baseline", lab_topology="single")
    lab.vcpe("up")
    assert [priority for _, _, priority in threads(node, r"CPU \d/KVM")] == ["-", "-"]
    lab.vcpe("down")
    assert "-rt-" not in node.shell("uname -r")
    assert node.shell("cut -d ' ' -f 3- /proc/cmdline") == f"ro {OWN_PARAMETERS}"
    left = "systemctl is-enabled tuned; virsh list --all --name; ls /etc/driverctl.d; ls -d /run/vcpe; true"
    assert node.shell(f"{DRIVERS}; {left}").split() == ["virtio-pci", "virtio-pci", "disabled"]
