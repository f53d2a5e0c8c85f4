import pytest

from support.samples import facts, layout, observation, process
from vcpe.audit import rules
from vcpe.audit.observe import parse_datapath, parse_process
from vcpe.errors import AuditError


def judge(profile="tuned", host=None, planned=None, **seen):
    host = host or facts()
    evidence = rules.Evidence(planned or layout(profile, host=host), host, observation(profile, **seen))
    return rules.judge("node", evidence, tester_cpu=0)


def states(audit):
    return {knob.name: knob.state for knob in audit.knobs}


def test_a_sound_tuned_node_passes_and_says_what_it_lacks():
    audit = judge()
    rules.require_passed(audit)
    assert [name for name, state in states(audit).items() if state != "applied"] == ["realtime_kernel", "isolation"]
    assert [(core.cpu, core.users) for core in audit.shared_cores] == [(0, ("tester", "r1"))]


def test_the_kernels_knobs_are_credited_where_the_machine_has_them():
    assert set(states(judge(host=facts(realtime=True, isolated_cpus=(0, 1)))).values()) == {"applied"}


@pytest.mark.parametrize(
    ("knob", "profile", "seen"),
    [
        ("datapath", "tuned", {"datapath": "userspace"}),
        ("router", "tuned", {"routers": {"r1": process(("x", (0,)), hugepage_kb=2048, uses_dpdk=False)}}),
        ("pinning", "tuned", {"routers": {"r1": process(("x", (0, 1)), hugepage_kb=2048)}}),
        ("pinning", "tuned", {"switch": process(("ovs", (0,)), ("pmd-c00", (0,)), hugepage_kb=2048)}),
        ("pinning", "tuned", {"switch": process(("ovs", (0,)), hugepage_kb=2048)}),
        ("pinning", "baseline", {"switch": process(("ovs", (0,)))}),
        ("hugepages", "tuned", {"routers": {"r1": process(("x", (0,)))}}),
    ],
)
def test_a_knob_that_did_not_take_effect_fails(knob, profile, seen):
    with pytest.raises(AuditError, match=f"node: {knob} should be"):
        rules.require_passed(judge(profile, **seen))


def test_userspace_is_excused_only_where_the_kernel_has_no_module():
    assert states(judge("baseline"))["datapath"] == "unavailable"
    assert states(judge("baseline", facts(kernel_datapath=True)))["datapath"] == "failed"


def test_no_hugepages_is_excused_only_where_none_could_be_had():
    seen = {"switch": process(("ovs", (0,)), ("pmd-c01", (1,))), "routers": {"r1": process(("x", (0,)))}}
    assert states(judge(**seen))["hugepages"] == "failed"
    assert states(judge(planned=layout(no_hugepages_because="none"), **seen))["hugepages"] == "unavailable"


@pytest.mark.parametrize(
    ("kind", "lan", "expected"),
    [("system", "system", "kernel"), ("netdev", "system", "userspace"), ("netdev", "dpdk: n_rxq=1", "dpdk")],
)
def test_the_datapath_is_read_from_the_ports(kind, lan, expected):
    text = f"{kind}@ovs-{kind}: hit:0 missed:0\n  br-vcpe:\n    br-vcpe 65534/1: (tap)\n    lan 1/2: ({lan})\n"
    assert parse_datapath(text)[0] == expected


def test_the_main_thread_comes_first_even_after_pids_wrap():
    status = "Name:\t{}\nTgid:\t900\nPid:\t{}\nCpus_allowed_list:\t{}\n"
    found = parse_process(
        "HugetlbPages:\t 4096 kB\n" + status.format("pmd", 7, "3") + status.format("ovs", 900, "0-1,4")
    )
    assert [(thread.name, thread.cpus) for thread in found.threads] == [("ovs", (0, 1, 4)), ("pmd", (3,))]
    assert found.hugepage_kb == 4096
