import dataclasses
import re

import pytest

from support.hosts import (
    CPU,
    ROUTER,
    SWITCH,
    altered,
    facts,
    local_evidence,
    poller,
    server,
    task,
    tuned_server_evidence,
)
from vcpe.audit import knobs
from vcpe.audit.checks import CHECKS
from vcpe.audit.intent import Intent
from vcpe.audit.judge import judge, require_passed
from vcpe.audit.switch import Port
from vcpe.audit.system import Irq, parse_system
from vcpe.errors import AuditError
from vcpe.spec.profiles import SWITCH_KNOBS, Knobs, shipped_profile

ALWAYS_LISTED = Knobs.model_fields.keys() - SWITCH_KNOBS
SOUND = tuned_server_evidence()
BOOTED = SOUND.machine.facts.boot_parameters
CLOCK = "/sys/devices/system/clocksource/clocksource0/current_clocksource"
NO_PAGES = "HugetlbPages: 0 kB"


def vhost(**changes):
    port = {"numa_node": 1, "socket": "/r1.sock", "socket_mode": 0o755, "connected": True} | changes
    return {"switch": {"ports": {"r1-lan": Port("dpdkvhostuserclient", **port)}}}


def wanting(**changes):
    return {"profile": shipped_profile("tuned").derive("tuned", changes)}


FAULTS = [
    ("datapath", {"switch": {"datapath": "userspace"}}, "datapath should be dpdk, but is userspace"),
    ("datapath", {"switch": {"datapath": None}}, "but is without ports"),
    ("datapath", {"switch": None}, "but is not running"),
    ("router", {"router": {"kind": "linux"}}, "router should be dpdk, but is linux"),
    ("router", {"router": None}, "but is not running"),
    ("pinning", {"tasks": [task(SWITCH, "pmd-c04", [4, 5], 101)]}, "but is not as planned"),
    ("pinning", {"tasks": [task(SWITCH, "pmd-c06", [6], 101)]}, "switch on CPU 6,12"),
    ("pinning", {"tasks": [task(ROUTER, "CPU 1/KVM", [6], 202)]}, "r1 on CPU 6"),
    ("pinning", wanting(pinning=False), "pinning should be off"),
    ("hugepages", {"files": {f"/proc/{ROUTER}/status": NO_PAGES}}, "but is partly (mapped by the switch)"),
    (
        "hugepages",
        {"files": {f"/proc/{pid}/status": NO_PAGES for pid in (SWITCH, ROUTER)}, **wanting(hugepages=False)},
        "should be off, but is reserved, but unused",
    ),
    ("realtime_kernel", {"host": {"realtime": False}}, "should be on, but is off (6.1.0)"),
    ("isolation", {"files": {f"{CPU}/isolated": "4-5,12-14"}}, "partly (isolcpus 4-5,12-14,"),
    ("isolation", {"files": {f"{CPU}/nohz_full": "(null)"}}, "nohz_full none"),
    ("irq_affinity", {"files": {"/proc/irq/default_smp_affinity": "ffff"}}, "but is off (IRQs on CPU 0-15"),
    ("irq_affinity", {"files": {"/sys/devices/virtual/workqueue/cpumask": "00000000,0000ffff"}}, "partly"),
    ("iommu", {"files": {"/sys/kernel/iommu_groups/0/type": "DMA-FQ"}}, "off (groups: 1 × DMA-FQ)"),
    ("polling_idle", {"host": {"boot_parameters": BOOTED[1:]}}, "polling_idle should be on"),
    ("polling_idle", {"files": {f"{CPU}/cpuidle/current_driver": "intel_idle"}}, "overridden"),
    ("fixed_frequency", {"files": {f"{CPU}/cpufreq/policy1/scaling_governor": "powersave"}}, "1 × powersave"),
    ("fixed_frequency", {"files": {f"{CPU}/cpufreq/boost": "1"}}, "turbo is on"),
    ("fixed_frequency", {"files": {f"{CPU}/intel_pstate/no_turbo": "0"}}, "turbo is on"),
    ("tsc_clock", {"files": {CLOCK: "hpet"}}, "refused (the clock source is hpet)"),
    ("mitigations_off", {"host": {"boot_parameters": (*BOOTED, "mitigations=off")}}, "should be off, but is on"),
    (
        "security_modules_off",
        {"host": {"boot_parameters": (*BOOTED, "selinux=0")}, **wanting(security_modules_off=True)},
        "but is off (active: apparmor)",
    ),
    ("nic_drivers", {"machine": server(host=SOUND.machine.facts)}, "0000:81:00.0 has ice, and should have vfio-pci"),
    (
        "hugepage_reserve",
        {"files": {"/sys/devices/system/node/node1/hugepages/hugepages-1048576kB/nr_hugepages": "2"}},
        "NUMA node 1 has 2,048 MB of hugepages, and the plan needs 3,072",
    ),
    ("queues_polled", {"switch": {"pollers": [poller(4, "lan")]}}, "No PMD polls r1-lan"),
    ("queues_polled", {"switch": {"polling": {4: False}}}, "No PMD polls lan"),
    ("queue_numa", vhost(numa_node=0), "r1-lan is on NUMA node 0, but CPU 12 polls it from node 1"),
    ("queue_pinning", {"switch": {"pollers": [poller(4, "lan", isolated=False)]}}, "Queue 0 of lan is not pinned"),
    ("vhost_sockets", vhost(connected=False), "r1-lan has no guest"),
    ("vhost_sockets", vhost(socket_mode=None), "The socket of r1-lan is gone"),
    ("vhost_sockets", vhost(socket_mode=0o777), "Any user may open /r1.sock"),
    ("vcpus", {"tasks": [task(ROUTER, "CPU 0/KVM", [0, 1], 201)]}, "vCPU 0 of r1 runs on 0-1, and not on CPU 13"),
    ("guest_poller", {"guest": {"tasks": [task(90, "router", [0, 1])]}}, "Inside r1: the router runs on vCPU 0-1"),
    ("guest_poller", {"guest": {"files": {f"{CPU}/isolated": ""}}}, "vCPU 1 is not in the kernel's isolated set"),
    ("guest_poller", {"guest": {"irqs": [Irq(11, "virtio0", (1,))]}}, "Inside r1: IRQ 11"),
    ("guest_poller", {"guest": {"tasks": [task(7, "sh", [1])]}}, "Inside r1: sh (task 7)"),
    (
        "siblings",
        {"files": {f"{CPU}/isolated": "4-6,13-14"}, "tasks": [task(SWITCH, "handler", [0], 102)]},
        "CPU 12 is not isolated, but its sibling 4 runs a PMD. Add 12 to the isolated set.",
    ),
    ("siblings", {"tasks": [task(ROUTER, "CPU 0/KVM", [0], 201)]}, "it runs r1. Move that to an isolated core, or"),
    (
        "pause_frames",
        {"platform": {"NIC 0000:81:00.1 pause frames": "RX: off, TX: on"}},
        "ens1f1 has pause frames on",
    ),
    (
        "priorities",
        {"tasks": [task(42, "ktimers/5", [5], in_kernel=True, movable=False, priority=1)]},
        "ktimers/5 has the real-time priority 1, so r1, with 1, can starve it",
    ),
    ("periodic_stalls", {"files": {"/sys/kernel/mm/ksm/run": "1"}}, "KSM merges pages"),
    ("periodic_stalls", {"files": {"/sys/module/kvm/parameters/kvmclock_periodic_sync": "Y"}}, "KVM interrupts"),
    ("periodic_stalls", {"files": {"/sys/devices/system/machinecheck/machinecheck0/ignore_ce": "0"}}, "corrected"),
    ("stray_tasks", {"tasks": [task(300, "backup", [6])]}, "backup (task 300) is on isolated CPU 6"),
    ("stray_tasks", {"tasks": [task(41, "roams", range(16), last_cpu=5)]}, "roams (task 41) is on isolated CPU 5"),
    ("stray_tasks", {"tasks": [task(300 + n, "many", [6]) for n in range(20)]}, "There are 12 more"),
    ("stray_irqs", {"irqs": [Irq(77, "eno1-tx", (13,))]}, "IRQ 77 (eno1-tx) goes to CPU 13"),
]


def states(evidence):
    audit = evidence.audit()
    return {rule.name: rule.state for rule in (*audit.knobs, *audit.checks)}


def test_a_sound_server_passes_every_rule():
    assert set(states(SOUND).values()) == {"applied", "passed"}
    assert set(states(SOUND)) == {*ALWAYS_LISTED, *(check.find.__name__ for check in CHECKS)}


@pytest.mark.parametrize(
    ("name", "flags", "state"),
    [
        ("kvm-nx-lpage-re", 0x4000, "passed"),
        ("vhost-200", 0x4000, "passed"),
        ("kvm-nx-lpage-re", 0, "failed"),
        ("iou-wrk-200", 0x4000, "failed"),
    ],
)
def test_a_worker_that_kvm_cloned_from_a_pinned_vcpu_is_no_stray(name, flags, state):
    stat = f"203 ({name}) S 1 1 1 0 -1 {flags | 0x40}{' 0' * 29} 5 1 1 0"
    text = f"/proc/{ROUTER}/task/203/stat:{stat}\n/proc/{ROUTER}/task/203/status:Cpus_allowed_list:\t5\n"
    (worker,) = parse_system(text).tasks
    assert (worker.last_cpu, worker.priority, states(altered(SOUND, tasks=[worker]))["stray_tasks"]) == (5, 1, state)


def test_an_intent_needs_no_inventory_and_no_cpu_plan():
    seen = dataclasses.replace(SOUND.seen, facts=SOUND.machine.facts)
    intent = Intent(host="node", profile=shipped_profile("tuned"))
    assert judge(intent, seen).failures() == []
    stray = dataclasses.replace(seen, system=altered(SOUND, irqs=[Irq(77, "eno1", (13,))]).seen.system)
    assert "IRQ 77 (eno1) goes to CPU 13" in judge(intent, stray).failures()[0]


def test_a_node_that_others_isolated_reads_as_isolated_although_every_cpu_has_an_rcu_thread():
    seen = dataclasses.replace(SOUND.seen, facts=SOUND.machine.facts)
    audit = judge(Intent(host="node", profile=shipped_profile("as-found")), seen)
    found = {knob.name: knob.found for knob in audit.knobs}
    assert found["isolation"] == "on (isolcpus 4-6,12-14, nohz_full 4-6,12-14)"


def test_a_server_spends_the_pools_of_all_its_nodes_and_a_local_lab_only_what_it_maps():
    assert [evidence.audit().costs.hugepages_mb for evidence in (SOUND, local_evidence())] == [4096, 4]


def test_every_rule_has_a_fault_that_fails_it():
    rules = [*knobs.DATAPATH_RULES, *knobs.HOST_RULES, *(check.find for check in CHECKS)]
    assert {rule.__name__ for rule in rules} == {name for name, _, _ in FAULTS}


@pytest.mark.parametrize(("rule", "fault", "message"), FAULTS)
def test_a_fault_fails_its_rule_and_is_named(rule, fault, message):
    evidence = altered(SOUND, **fault)
    assert states(evidence)[rule] == "failed"
    with pytest.raises(AuditError, match=f"node: .*{re.escape(message)}"):
        require_passed(evidence.audit())


@pytest.mark.parametrize(("rule", "fault"), [case[:2] for case in FAULTS])
def test_as_found_judges_no_fault(rule, fault):
    audit = altered(SOUND, **fault | {"profile": shipped_profile("as-found")}).audit()
    assert audit.failures() == []
    assert {knob.state for knob in audit.knobs} == {"recorded"}


def test_as_found_still_records_findings_and_says_what_it_cannot_read():
    strangers = {"switch": {"ours": False, "datapath": None}, "router": {"kind": None, "guest": None, "index": None}}
    evidence = altered(SOUND, irqs=[Irq(77, "eno1", (13,))], profile=shipped_profile("as-found"), **strangers)
    audit = evidence.audit()
    assert {knob.name for knob in audit.knobs if knob.found == "unknown"} == {"datapath", "router"}
    assert "IRQ 77" in next(check for check in audit.checks if check.name == "stray_irqs").findings[0]


def test_a_tuned_server_fails_as_a_baseline_on_every_knob_that_tuned_sets():
    failed = {
        name for name, state in states(altered(SOUND, profile=shipped_profile("baseline"))).items() if state == "failed"
    }
    assert failed == {*shipped_profile("tuned").knobs.tuned, "nic_drivers"}


def test_the_testers_host_is_judged_on_its_own_knobs_and_fails_the_nodes_audit():
    tester = server(host=SOUND.machine.facts, is_node=False, is_tester=True)
    evidence = altered(SOUND, switch=None, router=None, machine=tester, profile=tester.vars.profile)
    audit = altered(SOUND).audit().model_copy(update={"tester": evidence.audit()})
    of_a_node = {"datapath", "router", "pinning", "hugepages", "iommu"}
    assert {knob.name for knob in audit.tester.knobs} == ALWAYS_LISTED - of_a_node
    with pytest.raises(AuditError, match=r"pmd-c04 .* is on isolated CPU 4"):
        require_passed(audit)


def test_a_local_lab_passes_and_says_what_it_lacks():
    audit = local_evidence().audit()
    require_passed(audit)
    lacks = [knob.name for knob in audit.knobs if knob.state == "unavailable"]
    assert lacks == [
        rule.__name__ for rule in knobs.HOST_RULES if getattr(shipped_profile("tuned").knobs, rule.__name__)
    ]
    assert [(core.cpu, core.users) for core in audit.shared_cores] == [(0, ("tester", "r1"))]
    assert states(local_evidence(host=facts(realtime=True)))["realtime_kernel"] == "applied"


def test_userspace_is_excused_only_where_the_kernel_has_no_module():
    assert states(local_evidence("baseline"))["datapath"] == "unavailable"
    assert states(local_evidence("baseline", facts(kernel_datapath=True)))["datapath"] == "failed"


def test_no_hugepages_is_excused_only_where_none_could_be_had():
    none = {f"/proc/{pid}/status": NO_PAGES for pid in (SWITCH, ROUTER)}
    assert states(altered(local_evidence(), none))["hugepages"] == "failed"
    assert states(altered(local_evidence(), none, no_hugepages_because="none"))["hugepages"] == "unavailable"
