import dataclasses

import pytest

from support.hosts import EXISTING, ON_CLOUD, altered, facts, host_vars, layout, local, local_evidence, poller, server
from support.samples import shell_host
from vcpe.audit import pmd
from vcpe.audit.switch_knobs import Effects, read_effects
from vcpe.errors import InputError
from vcpe.node import switch_knobs
from vcpe.precheck.server import check_chains
from vcpe.runtimes.openstack.refusals import check_node
from vcpe.spec.profiles import shipped_profile
from vcpe.spec.topology import parse_topology

TURNED = {
    "pmd_count": 1,
    "pmd_sleep": 50,
    "tx_flush": 20,
    "queue_count": 2,
    "queue_size": 512,
    "emc": False,
    "smc": True,
}
EFFECTS = Effects(**TURNED | {"pmd_sleep": "50 us", "tx_flush": "20 us"})
START = "2026-01-01T00:00:00Z|00002|ovs_numa|INFO|Discovered 1 NUMA nodes and 2 CPU cores\n"
SAID = """\
2026-01-01T00:00:01Z|00031|dpif_netdev|INFO|Flushing interval for tx queues set to 20 us
2026-01-01T00:00:01Z|00032|dpif_netdev|INFO|EMC insertion probability changed to zero
2026-01-01T00:00:01Z|00033|dpif_netdev|INFO|SMC cache is enabled
2026-01-01T00:00:01Z|00001|dpdk|INFO|VHOST_CONFIG: read message VHOST_USER_SET_OWNER
"""
# In Open vSwitch 3.1, and in 3.5.
RELEASES = [
    ("PMD max sleep request is 50 usecs.", "configured_rxq_descriptors=512, configured_txq_descriptors=512"),
    ("Default PMD thread max sleep:   50 us.", "n_rxq=2, n_rxq_desc=512, n_txq_desc=512"),
]
POLLERS = [dataclasses.replace(poller(1, "lan"), queues=(pmd.RxQueue("lan", 0), pmd.RxQueue("lan", 1)))]


def tuned(**knobs):
    return shipped_profile("tuned").derive("tuned", knobs)


def test_each_knob_becomes_its_keys_and_every_queue_is_pinned():
    planned = layout(machine=server(driver="vfio-pci"), **TURNED)
    assert planned.switch.other_config.items() >= {
        *{"pmd-cpu-mask": "0x10", "pmd-maxsleep": "50", "pmd-sleep-max": "50", "tx-flush-interval": "20"}.items(),
        *{"emc-insert-inv-prob": "0", "smc-enable": "true"}.items(),
    }
    card, guest = planned.bridge.ports[:2]
    assert card.options.items() >= {"n_rxq": "2", "n_rxq_desc": "512", "n_txq_desc": "512"}.items()
    assert (card.other_config, guest.other_config) == ({"pmd-rxq-affinity": "0:4,1:4"}, {"pmd-rxq-affinity": "0:4"})
    assert layout().switch.other_config.keys() == {"dpdk-init", "dpdk-extra", "pmd-cpu-mask"}


def test_pmds_take_whole_cores_before_their_siblings_and_never_the_testers():
    assert server(cpus={"pmd": "4,5,12,13"}).placement(tuned(pmd_count=2).knobs).pmds == (4, 5)
    one, three = (local(facts(8)).placement(tuned(pmd_count=it).knobs) for it in (1, 3))
    assert (three.pmds, three.tester, set(three.routers) & set(three.pmds)) == ((5, 6, 7), one.tester, set())


@pytest.mark.parametrize(("machine", "told"), [(local(), "has CPUs for 1. Lower it."), (server(), "lab_cpus.pmd")])
def test_more_pmds_than_cpus_are_refused(machine, told):
    with pytest.raises(InputError, match=f"pmd_count is 3.*{told}"):
        check_chains(machine, [(tuned(pmd_count=3), parse_topology("single"))])


def test_af_xdp_polls_the_kernels_ports_with_one_queue_each():
    planned = layout(machine=server(), datapath="afxdp", queue_count=4)
    assert {it.type for it in planned.bridge.ports} == {"afxdp"}
    assert (planned.single_queued, planned.switch.other_config) == (["ens1f0", "ens1f1"], {"pmd-cpu-mask": "0x1010"})


@pytest.mark.parametrize(
    ("cloud", "knobs", "told"), [(ON_CLOUD, {"datapath": "afxdp"}, "afxdp"), (EXISTING, {"smc": True}, "smc")]
)
def test_a_cloud_refuses_what_it_would_not_apply(cloud, knobs, told):
    with pytest.raises(InputError, match=told):
        check_node(host_vars(**cloud), [(tuned(**knobs), parse_topology("single"))])


def test_a_knob_that_the_build_lacks_is_refused_by_name(tmp_path, monkeypatch):
    (program := tmp_path / "ovs-vswitchd").write_bytes(b"\0tx-flush-interval\0smc-enable\0n_rxq\0")
    monkeypatch.setitem(switch_knobs.PROGRAMS, True, str(program))
    monkeypatch.setitem(switch_knobs.PROGRAMS, False, str(program))
    wanted = [tuned(pmd_sleep=50, tx_flush=9, smc=True).knobs, tuned(datapath="afxdp").knobs]
    found = [it.cause.split(". ")[0] for it in switch_knobs.lacking(shell_host(tmp_path), wanted)]
    assert found == [f"{program} has no pmd_sleep", f"{program} has no datapath: afxdp"]


@pytest.mark.parametrize(("sleep", "sizes"), RELEASES)
def test_each_effect_is_read_from_the_datapath(sleep, sizes):
    shown, log = f"netdev@ovs-netdev:\n    lan 1/2: (dpdk: {sizes})\n", f"{START}{SAID}{sleep}\n"
    assert read_effects(log, shown, POLLERS, "- sleep iterations:   77") == EFFECTS
    assert read_effects(log, shown, POLLERS, "- sleep iterations:   0").pmd_sleep == "50 us, but no PMD has slept"
    assert read_effects(log + START, "", None, "") == Effects(pmd_sleep="0 us", tx_flush="0 us", emc=True, smc=False)
    assert read_effects(SAID, "", None, "") == Effects()


def audit(effects, **fields):
    return altered(local_evidence(), switch={"effects": effects}, **fields).audit()


@pytest.mark.parametrize("knob", TURNED)
def test_a_knob_that_had_no_effect_or_cannot_be_read_fails_the_audit(knob):
    untouched = Effects(2, "0 us", "0 us", 1, 2048, emc=True, smc=False)
    assert audit(EFFECTS, profile=tuned(**TURNED)).failures() == audit(untouched).failures() == []
    for value in (getattr(untouched, knob), None):
        (failure,) = audit(dataclasses.replace(EFFECTS, **{knob: value}), profile=tuned(**TURNED)).failures()
        assert failure.startswith(f"node: {knob} should be")


def test_a_knob_that_was_turned_by_hand_fails_and_on_a_node_as_found_is_recorded():
    assert audit(Effects(pmd_sleep="50 us")).failures() == ["node: pmd_sleep should be 0 us, but is 50 us."]
    found = audit(Effects(pmd_sleep="50 us", emc=True), profile=shipped_profile("as-found")).knobs[-1]
    assert (found.name, found.found, found.state) == ("pmd_sleep", "50 us", "recorded")
