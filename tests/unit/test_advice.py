"""The audit of a node that others built, as its sosreport shows it."""

import dataclasses

import pytest

from support import sosreports as sos
from support.hosts import altered, tuned_server_evidence
from support.sosreports import CMDLINE, CPU, DOMAIN, INTERFACES, PERF, PS, QUEUES, QUIET, SHOW, edited, status, thread
from vcpe.audit import advice, pmd
from vcpe.audit.checks import CHECKS
from vcpe.audit.intent import Intent
from vcpe.audit.judge import judge, require_passed
from vcpe.audit.lines import describe
from vcpe.audit.snapshots.foreign import observe_files
from vcpe.errors import AuditError
from vcpe.spec.profiles import shipped_profile

UNISOLATED = [(f"{CPU}/isolated", ""), (f"{CPU}/nohz_full", "(null)"), (CMDLINE, "ro"), ("proc/1/status", None)]
NO_DOMAIN = [(f"{CPU}/isolated", ""), (CMDLINE, "isolcpus=", "isolcpus=managed_irq,")]
FLOATING = (DOMAIN, "<vcpupin vcpu='0' cpuset='13'/>", "")


def audit_of(*edits):
    return judge(Intent(host="node", profile=shipped_profile("as-found")), observe_files(edited(*edits), "report"))


def advised(*edits):
    return {piece.rule: piece for piece in audit_of(*edits).advice}


def states(*edits):
    audit = audit_of(*edits)
    return {rule.name: rule.state for rule in (*audit.knobs, *audit.checks)}


def process(name, cpus, huge_kb=0):
    return [(PS, sos.TUNED_NODE[PS] + thread(300, name)), ("proc/300/status", status(name, cpus, huge_kb))]


def port(name, kind=""):
    lines = f"        Port {name}\n            Interface {name}\n" + f"                type: {kind}\n" * bool(kind)
    return SHOW, "        Port vhu1\n", f"{lines}        Port vhu1\n"


FAULTS = [
    ("quiet_cpus", "moderate", UNISOLATED, "No CPU is set aside"),
    ("siblings", "severe", UNISOLATED, "CPU 4 is not isolated, but it runs a PMD"),
    ("scheduler", "severe", [*NO_DOMAIN, ("proc/1/status", sos.HOUSE, "0-15")], f"CPU {QUIET} should be quiet"),
    ("timer_tick", "moderate", [(f"{CPU}/nohz_full", "2-7")], "CPU 10-15 should be quiet, but keeps its timer tick"),
    (
        "split_cores",
        "moderate",
        [(path, QUIET, "1-7,10-15") for path in (CMDLINE, f"{CPU}/isolated", f"{CPU}/nohz_full")],
        "CPU 1 should be quiet, but shares its core with CPU 9",
    ),
    ("irq_default", "minor", [("proc/irq/default_smp_affinity", "ffff")], "irqaffinity=0-1,8-9"),
    ("stray_irqs", "moderate", [("proc/irq/31/effective_affinity_list", "4")], "IRQ 31 (eno1-TxRx-1) goes to CPU 4"),
    (
        "stray_irqs",
        "moderate",
        [*NO_DOMAIN, *((f"proc/irq/{irq}/effective_affinity_list", str(irq - 26)) for irq in (30, 31))],
        "2 IRQs of eno1-TxRx, such as 30, go to CPU 4-5",
    ),
    ("cpu_frequency", "moderate", [(f"{CPU}/cpufreq/policy4/scaling_governor", "powersave")], "CPU 4 has the governor"),
    ("shared_cpus", "severe", [(DOMAIN, "cpuset='13'", "cpuset='4'")], "CPU 4 runs a PMD and vCPU 0 of guest 200"),
    ("shared_cpus", "severe", [(DOMAIN, "cpuset='13'", "cpuset='5'")], "vCPU 0 of guest 200 and vCPU 1 of guest 200"),
    ("shared_cpus", "severe", process("vpp", "12", 2048), "CPU 12 runs a PMD and vpp (process 300)"),
    (
        "shared_cpus",
        "severe",
        [*NO_DOMAIN, (DOMAIN, "cpuset='13'", "cpuset='0-12,^4'")],
        "guest 200 may run on CPU 12, where a PMD polls",
    ),
    (
        "shared_cores",
        "moderate",
        [(QUEUES, "core_id 12", "core_id 6"), (PERF, "core_id 12", "core_id 6"), (DOMAIN, "'13'", "'12'")],
        "A PMD on CPU 4 shares its core with guest 200 on CPU 12",
    ),
    ("slow_ports", "severe", [port("veth7")], "No PMD polls veth7 (system)"),
    ("slow_ports", "moderate", [port("qr-1", "internal")], "qr-1 (tap)"),
    ("pmd_load", "severe", [(QUEUES, "40 %", "57 %")], "CPU 4 is 91 % busy with dpdk0"),
    ("pmd_sleeps", "moderate", [(PERF, "iterations: 0", "iterations: 70")], "CPU 4,12 sleeps"),
    ("rt_throttling", "severe", [(sos.SYSCTL, "-1", "950000")], "is 950000, so the kernel may stop"),
    (
        "rt_throttling",
        "minor",
        [(sos.SYSCTL, "-1", "950000"), ("sos_commands/kernel/uname_-a", "4.18", "6.12")],
        "threads of guest 200",
    ),
    ("queues_polled", "severe", [(SHOW, 'n_rxq="2"', 'n_rxq="4"')], "No PMD polls queue 2-3 of dpdk0"),
    ("queues_polled", "severe", [(INTERFACES, 'vrings="2"', 'vrings="4"')], "queue 1 of vhu1"),
    ("queues_polled", "severe", [port("veth7"), port("dpdk1", "dpdk")], "No PMD polls dpdk1"),
    ("queue_numa", "moderate", [(INTERFACES, 'numa="1"', 'numa="0"')], "vhu1 is on NUMA node 0"),
    ("queue_pinning", "minor", [(QUEUES, "true", "false")], "Queue 1 of dpdk0 is not pinned"),
    ("vhost_sockets", "minor", [(INTERFACES, "=connected", "=disconnected")], "vhu1 has no guest"),
    ("vcpus", "moderate", [FLOATING], "vCPU 0 of guest 200 runs on 0-1,8-9"),
    ("priorities", "severe", [(PS, "0 1 57 ", "0 1 80 ")], "ksoftirqd/5 has the real-time priority 0"),
    ("periodic_stalls", "moderate", [("sys/kernel/mm/ksm/run", "1")], "KSM"),
    ("stray_tasks", "severe", [*NO_DOMAIN, *process("backup", "4")], "backup (task 300) is on isolated CPU 4"),
    ("stray_tasks", "minor", process("backup", "7"), "backup (task 300)"),
]
OF_OUR_OWN_HOSTS = {"guest_poller", "nic_drivers", "pause_frames"}


def test_a_well_tuned_node_gets_no_advice_and_what_its_owner_meant_is_inferred():
    audit = audit_of()
    assert (audit.advice, audit.datapath, audit.host.realtime, audit.runtime) == ((), "dpdk", True, "qemu")
    assert audit.intent.plain() == {
        "isolated_cpus": [*range(2, 8), *range(10, 16)],
        "pmd_cpus": [4, 12],
        "vnf_cpus": [5, 13],
        "isolated_by": ["isolcpus", "nohz_full"],
    }
    assert {rule for rule, *_ in FAULTS} <= states().keys(), "each rule had a subject"


@pytest.mark.parametrize(("rule", "severity", "edits", "words"), FAULTS)
def test_a_fault_gets_its_advice_once_and_fails_nothing(rule, severity, edits, words):
    audit = audit_of(*edits)
    (piece,) = (it for it in audit.advice if it.rule == rule)
    assert (piece.severity, words in piece.text, audit.failures()) == (severity, True, []), piece.text
    assert sum(words in sentence for _, sentence in describe(audit)) == 1


def test_every_rule_that_can_advise_has_a_harm_and_a_fault():
    rules = {check.find.__name__ for check in (*CHECKS, *advice.CHECKS)} - {"hugepage_reserve"}
    assert rules == advice.HARMS.keys() == {rule for rule, *_ in FAULTS} | OF_OUR_OWN_HOSTS


def test_advice_comes_in_order_of_harm():
    edits = [(QUEUES, "true", "false"), ("sys/kernel/mm/ksm/run", "1"), (QUEUES, "40 %", "70 %")]
    assert list(advised(*edits)) == ["pmd_load", "periodic_stalls", "queue_pinning"]


@pytest.mark.parametrize(
    "edits",
    [
        NO_DOMAIN,
        process("vpp", "7", 2048),
        process("postgres", sos.HOUSE, 2048),
        [(SHOW, 'n_rxq="2"', 'n_rxq="4"'), (INTERFACES, '"64"', '"2"')],
        [port("dpdk1", 'dpdk\n                error: "Error attaching device"')],
        [(SHOW, "    ovs_version", "    Bridge br-ex\n        Port eno1\n            Interface eno1\n    ovs_version")],
        [(DOMAIN, "<domain>", "<domain passwd=***>")],
    ],
)
def test_what_only_looks_like_a_fault_gets_no_advice(edits):
    assert advised(*edits) == {}


@pytest.mark.parametrize(
    ("edits", "cpus", "by"),
    [
        ([(CMDLINE, "isolcpus=nohz,managed_irq,2-N:1/4")], (2, 6, 10, 14), "isolcpus"),
        ([(CMDLINE, "nohz_full=2-3 rcu_nocbs=1-15")], (2, 3), "nohz_full"),
        ([(CMDLINE, "rcu_nocbs=2-3")], (2, 3), "rcu_nocbs"),
        ([(CMDLINE, "tuned.non_isolcpus=0000fff3")], (2, 3), "tuned"),
        (
            [
                ("etc/tuned/active_profile", "cpu-partitioning\n"),
                ("etc/tuned/cpu-partitioning-variables.conf", "# isolated_cores=9\nisolated_cores=2,3\n"),
                ("etc/tuned/realtime-variables.conf", "isolated_cores=7"),
            ],
            (2, 3),
            "tuned",
        ),
        ([("sys/fs/cgroup/cpuset.cpus.isolated", "2-3")], (2, 3), "a cpuset"),
        ([("sys/fs/cgroup/system.slice/cpuset.cpus", "0-13")], (14, 15), "the affinity of its services"),
        ([(CMDLINE, "rcu_nocbs=all nohz_full=7-2")], (), None),
    ],
)
def test_the_quiet_cpus_are_taken_from_whatever_sets_them_aside(edits, cpus, by):
    intent = audit_of(*UNISOLATED, *edits).intent
    assert (intent.isolated_cpus, intent.isolated_by) == (cpus, (by,) if by else ())


@pytest.mark.parametrize(
    ("edits", "unknown"),
    [
        ([], {"stray_tasks", "vhost_sockets", "periodic_stalls", "iommu"}),
        ([(SHOW, "ovs-vsctl: database connection failed")], {"datapath", "queues_polled", "pmd_load", "siblings"}),
        ([(QUEUES, None)], {"queues_polled", "queue_numa", "pmd_load", "siblings", "shared_cpus", "shared_cores"}),
        ([(QUEUES, "40 %", "NOT AVAIL")], {"pmd_load"}),
        ([(PERF, None)], {"pmd_sleeps", "queues_polled"}),
        ([(DOMAIN, None)], {"vcpus", "shared_cpus", "shared_cores", "priorities", "rt_throttling", "pinning"}),
        ([(PS, None)], {"router", "vcpus", "shared_cpus", "hugepages"}),
        ([("proc/200/status", None)], {"hugepages"}),
        ([(sos.SYSCTL, None)], {"rt_throttling"}),
        ([("proc/interrupts", None)], {"stray_irqs"}),
    ],
)
def test_what_the_report_lacks_is_unknown_and_nothing_is_passed(edits, unknown):
    found = states(*edits)
    assert ({found[rule] for rule in unknown}, set(found.values())) == ({"unknown"}, {"unknown", "recorded"})


@pytest.mark.parametrize(("given", "found"), [("0", "off"), ("0:0,1:0", "off"), ("0:0,1:10", "reserved, but unused")])
def test_no_pages_at_boot_reserve_none(given, found):
    unmapped = [(f"proc/{pid}/status", "1048576", "0") for pid in (100, 200)]
    knobs = audit_of((CMDLINE, "hugepages=8", f"hugepages={given}"), *unmapped).knobs
    assert next(knob.found for knob in knobs if knob.name == "hugepages") == found


def test_an_old_switch_lists_several_queues_on_one_line():
    (poller,) = pmd.parse_pollers("pmd thread numa_id 0 core_id 2:\n\tport: dpdk0\tqueue-id: 0 1 2 3\n")
    assert ([queue.number for queue in poller.queues], poller.load_percent) == ([0, 1, 2, 3], None)


def test_a_node_that_fails_a_profile_and_has_no_lab_of_ours_is_not_advised_to_build_one():
    theirs = altered(tuned_server_evidence(), switch={"ours": False, "datapath": None})
    with pytest.raises(AuditError, match="lab_profile: as-found") as refusal:
        require_passed(dataclasses.replace(theirs, profile=shipped_profile("baseline")).audit(), is_shown=True)
    assert ("vcpe up" in str(refusal.value), "should be" in str(refusal.value)) == (False, False)
