import dataclasses
import re

import pytest

from support.hosts import EXISTING, ON_CLOUD, ROUTER, SWITCH, altered, poller, server, task, tuned_server_evidence
from support.samples import shell_host
from vcpe.audit import cloud
from vcpe.audit.judge import require_passed
from vcpe.audit.observe import Observation
from vcpe.audit.switch import Port
from vcpe.errors import AuditError
from vcpe.node.machine import Machine
from vcpe.records.audit import PortView, ServerView
from vcpe.records.facts import Facts
from vcpe.runtimes.openstack import domains
from vcpe.runtimes.openstack.domains import parse_domain
from vcpe.spec.profiles import shipped_profile

DOMAIN = """<domstatus state='running' reason='booted' pid='200'><vcpus><vcpu id='0' pid='201'/></vcpus>
<domain type='kvm'>
  <memoryBacking><hugepages><page size='1048576' unit='KiB' nodeset='0'/></hugepages></memoryBacking>
  <cputune><vcpupin vcpu='0' cpuset='13'/><vcpupin vcpu='1' cpuset='5'/><emulatorpin cpuset='0-3,7-11,15'/></cputune>
  <devices><serial type='pty'><source path='/dev/pts/2'/></serial></devices>
</domain></domstatus>"""
PORT = PortView(name="r1-lan", id="1", status="ACTIVE", vif_type="vhostuser", datapath_type="netdev")
SERVER = ServerView(
    **{"name": "r1", "id": "2", "status": "ACTIVE", "host": "node", "domain": "instance-1", "router": "dpdk"},
    **{"flavor": "ours", "vcpus": 2, "extra_specs": {"hw:emulator_threads_policy": "share"}},
    **{"pinning": {0: 13, 1: 5}, "numa_nodes": (1,), "page_kb": 1048576, "ports": (PORT,)},
)


def on_cloud(variables=ON_CLOUD, nova=(), port=(), libvirt=("", ""), **changes):
    sound = tuned_server_evidence()
    view = SERVER.model_copy(update={"ports": (PORT.model_copy(update=dict(port)),)} | dict(nova))
    machine = server(host=sound.machine.facts, driver="vfio-pci", **variables)
    sound = altered(sound, router={"index": None, "domain": parse_domain(DOMAIN.replace(*libvirt))})
    return altered(sound, **{"machine": machine, "servers": (view,)} | changes)


def without_ssh(**changes):
    evidence = on_cloud(EXISTING | {"ssh": False}, **changes)
    machine = Machine(vars=evidence.machine.vars, facts=Facts.unknown())
    return dataclasses.replace(evidence, machine=machine, seen=Observation(machine.facts))


def states(evidence):
    audit = evidence.audit()
    return {rule.name: rule.state for rule in (*audit.knobs, *audit.checks)}


FAULTS = [
    ("datapath", without_ssh(port={"vif_type": "ovs"}), "datapath should be dpdk, but is userspace"),
    ("router", without_ssh(nova={"router": "linux"}), "router should be dpdk, but is linux"),
    ("hugepages", without_ssh(nova={"page_kb": 4}), "hugepages should be on, but is off"),
    ("pinning", on_cloud(nova={"pinning": {}}), "r1 floats"),
    ("pinning", on_cloud(tasks=[task(SWITCH, "pmd-c06", [6], 101)]), "not as planned (switch on CPU 6,12"),
    ("server_hosts", on_cloud(nova={"host": "other"}), "r1 is ACTIVE on other, and should be ACTIVE on node"),
    ("server_hosts", on_cloud(nova={"status": "SHUTOFF"}), "r1 is SHUTOFF"),
    ("port_bindings", on_cloud(port={"vif_type": "ovs"}), "r1-lan is bound as ovs, not as vhostuser"),
    ("port_bindings", on_cloud(port={"status": "DOWN"}), "r1-lan is DOWN"),
    ("nova_pinning", on_cloud(libvirt=("cpuset='5'", "cpuset='6'")), "vCPU 1 of r1 on CPU 5, but libvirt has it on 6"),
    ("nova_pinning", on_cloud(tasks=[task(ROUTER, "CPU 1/KVM", [5, 6], 202)]), "but its thread has it on 5-6"),
    ("nova_pinning", on_cloud(nova={"pinning": {0: 13, 1: 7}}), "CPU 7, which the plan does not give to routers"),
    ("nova_pinning", on_cloud(nova={"pinning": {}}), "r1 floats over CPU 5,13, which the plan dedicates"),
    ("nova_pinning", on_cloud(libvirt=("0-3,7-11,15", "5")), "emulator threads of r1 may run on dedicated CPUs"),
    ("nova_pinning", on_cloud(nova={"page_kb": 4}), "Nova and libvirt differ on whether r1 has hugepages"),
    (
        "nova_pinning",
        on_cloud(nova={"extra_specs": {"hw:cpu_realtime": "yes"}}, tasks=[task(ROUTER, "CPU 1/KVM", [5], 202)]),
        "asks for a real-time vCPU, but none of its threads is one",
    ),
    ("nova_pinning", on_cloud(router=None), "this node's libvirt does not run it"),
]


def test_a_sound_node_passes_every_rule():
    found = states(on_cloud())
    assert set(found.values()) == {"applied", "passed"}
    assert {check.find.__name__ for check in cloud.CHECKS} <= set(found)


def test_every_rule_has_a_fault_that_fails_it():
    rules = [*cloud.DATAPATH_RULES, *(check.find for check in cloud.CHECKS)]
    assert {rule.__name__ for rule in rules} == {name for name, _, _ in FAULTS}


@pytest.mark.parametrize(("rule", "evidence", "message"), FAULTS, ids=[message for _, _, message in FAULTS])
def test_a_fault_fails_its_rule_and_is_named(rule, evidence, message):
    assert states(evidence)[rule] == "failed"
    with pytest.raises(AuditError, match=f"node: .*{re.escape(message)}"):
        require_passed(evidence.audit())
    assert dataclasses.replace(evidence, profile=shipped_profile("as-found")).audit().failures() == []


def test_without_ssh_the_host_is_unknown_and_what_the_api_shows_is_judged():
    found = states(without_ssh())
    by_api = {"datapath", "router", "pinning", "hugepages", "server_hosts", "port_bindings"}
    assert {name for name, state in found.items() if state != "unknown"} == by_api
    assert {found[name] for name in by_api} == {"applied", "passed"}


def test_an_existing_clouds_own_tuning_is_recorded_and_not_judged():
    found = states(on_cloud(EXISTING, files={"/proc/irq/default_smp_affinity": "ffff"}))
    assert (found["irq_affinity"], found["nova_pinning"]) == ("recorded", "passed")


@pytest.mark.parametrize(("pinned_to", "state"), [(4, "passed"), (12, "failed")])
def test_a_queue_is_pinned_to_a_pmd_that_is_not_isolated_by_its_own_setting(pinned_to, state):
    ports = {"lan": Port("dpdk", 1, pinned_queues=frozenset({(0, pinned_to)}))}
    switch = {"pollers": [poller(4, "lan", isolated=False)], "ports": ports}
    assert states(on_cloud(switch=switch))["queue_pinning"] == state


def test_a_libvirt_in_a_container_is_read_by_its_records_or_else_is_unknown(tmp_path, monkeypatch):
    monkeypatch.setattr(domains, "_RECORDS", str(tmp_path / "qemu"))
    host = shell_host(tmp_path)
    assert domains.read_domains(host, [SERVER]) is None
    (tmp_path / "qemu").mkdir()
    assert domains.read_domains(host, [SERVER]) == {}
    (tmp_path / "qemu/instance-1.xml").write_text(f"<!--\nWARNING: THIS IS AN AUTO-GENERATED FILE.\n-->\n\n{DOMAIN}")
    found = domains.read_domains(host, [SERVER])["r1"]
    assert (found.pid, found.vcpu_cpus, found.hugepages) == (ROUTER, {0: (13,), 1: (5,)}, True)
    for variables, state in ((EXISTING, "unknown"), (ON_CLOUD, "failed")):
        scene = on_cloud(variables, router=None)
        hidden = dataclasses.replace(scene, seen=dataclasses.replace(scene.seen, sees_libvirt=False))
        assert states(hidden)["nova_pinning"] == state
