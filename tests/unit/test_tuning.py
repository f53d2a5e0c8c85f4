import json

import pytest
import yaml

from support.hosts import ON_CLOUD, PORTS, host_vars, server, server_facts
from vcpe.errors import InputError, refuse
from vcpe.host import nics
from vcpe.host.nics import Bound, Nic
from vcpe.host.shell import Host, Result
from vcpe.node.tuning import binding, boot, needs, plan, tuned
from vcpe.node.tuning.knobs import HOST_KNOBS, HostKnob
from vcpe.precheck.server import check_chains, port_obstacles
from vcpe.spec.host_vars import Ports
from vcpe.spec.profiles import BOOT_KNOBS, KNOBS, Knobs, shipped_profile
from vcpe.spec.testbed import check_testbed, node_for
from vcpe.spec.topology import parse_topology

LOADER = boot.Loader(grub=True, own_parameters=("quiet",), realtime_installed=False, iommu_tables=True)
BOTH_KERNELS = LOADER.model_copy(update={"realtime_installed": True})
BASELINE, TUNED, AS_FOUND = map(shipped_profile, ("baseline", "tuned", "as-found"))
TESTER = host_vars("tester", is_node=False, is_tester=True)


def tuning(profile=TUNED, machine=None, **loader):
    return plan.plan_tuning(machine or server(), LOADER.model_copy(update=loader), profile)


def booted_tuned():
    return server(host=server_facts(realtime=True, boot_parameters=("quiet", *tuning().boot.parameters)))


def test_tuned_sets_each_knob_from_the_plan_and_weakens_no_security():
    planned = tuning()
    assert planned.boot.parameters[:-1] == (
        *("intel_iommu=on", "iommu=pt", "idle=poll", "clocksource=tsc", "tsc=reliable"),
        *("isolcpus=managed_irq,domain,4-6,12-14", "nohz_full=4-6,12-14", "rcu_nocbs=4-6,12-14", "skew_tick=1"),
        *("mce=ignore_ce", "kvm.kvmclock_periodic_sync=0"),
        *("irqaffinity=0-3,7-11,15", "default_hugepagesz=1G", "hugepagesz=1G", "hugepages=0:1,1:3"),
    )
    sysfs = {path.rpartition("/")[2]: value for path, value in planned.tuned["sysfs"].items()}
    assert sysfs == {"cpumask": "00008f8f", "run": "0", "boost": "0"}
    assert (planned.reboot, planned.dpdk_cards) == (True, tuple(PORTS.values()))
    assert "hugepages=0:512,1:1536" in tuning(machine=server(host=server_facts(gigantic_pages=False))).boot.parameters


def test_baseline_asks_nothing_of_a_stock_server_and_undoes_a_tuned_one():
    stock = tuning(BASELINE, server(host=server_facts(cpus=server_facts().cpus[:1])))
    assert (stock.reboot, stock.tuned, stock.tuned_script, stock.dpdk_cards) == (False, {}, "", ())
    assert (stock.boot.realtime, boot.needs_entry(stock.boot, LOADER)) == (False, False)
    undone = tuning(BASELINE, booted_tuned(), realtime_installed=True)
    assert (undone.reboot, boot.needs_entry(undone.boot, BOTH_KERNELS), undone.boot.parameters) == (True, True, ())


def test_each_host_knob_has_an_entry_that_does_something():
    assert set(HOST_KNOBS) == set(Knobs.model_fields) - {name for name, knob in KNOBS.items() if knob.local} | {
        "hugepages"
    }
    assert HostKnob() not in HOST_KNOBS.values()
    assert {name for name, knob in HOST_KNOBS.items() if knob.parameters or knob.realtime} == set(BOOT_KNOBS)


def test_the_same_parameters_keep_their_mark_since_another_would_cost_a_reboot():
    earlier = [word for word in tuning().boot.parameters[:-1] if not word.startswith(("mce", "kvm"))]
    assert boot.marked(True, earlier).parameters[-1] == "vcpe.tuning=84078dc7be6c"


def test_only_a_clouds_real_time_vcpus_turn_throttling_off():
    assert tuning(machine=server(**ON_CLOUD)).tuned["sysctl"]["kernel.sched_rt_runtime_us"] == "-1"
    assert "kernel.sched_rt_runtime_us" not in tuning().tuned["sysctl"]


def test_with_no_choice_of_kernel_either_will_do_and_no_entry_is_kept():
    free = boot.marked(None, [])
    assert [boot.is_running(free, server_facts(realtime=each)) for each in (False, True)] == [True, True]
    assert (boot.is_running(free, booted_tuned().facts), boot.needs_entry(free, BOTH_KERNELS)) == (False, False)


@pytest.mark.parametrize("word", ["", "a b", "a\nb", "a='b'", 'a="b"', "a\\b", "--", "é", "vcpe.tuning=1", "a" * 1800])
def test_a_boot_parameter_that_the_kernel_would_not_get_as_written_is_refused(word):
    boot.check_parameters("node", ["memmap=4G$0x100", "a=$(b);`c`"], LOADER)
    with pytest.raises(InputError, match="node: boot_kernel_parameters: "):
        boot.check_parameters("node", [word], LOADER)


@pytest.mark.parametrize(
    ("sections", "cause"),
    [
        ({"a]\n[b": {}}, "is no name"),
        ({"sysctl": {"a=b": 1}}, "is no name"),
        ({"sysctl": {"a": "1\n[script]"}}, r"sysctl.a has '\\n'"),
        ({"sysctl": {"a": "1 # one"}}, "has ' #'"),
        ({"sysctl": {"a": "${f:exec:id}"}}, r"has '\$\{'"),
        ({"sysfs": {"/sys/a": True}}, "Put it in quotes"),
        ({"sysfs": {"/sys/a": None}}, "takes text"),
    ],
)
def test_a_setting_that_tuned_would_not_read_as_written_is_refused(sections, cause):
    tuned.check_sections("node", tuning().tuned | {"main": {"include": "a,b"}, "sysfs": {"/sys/cpu*/a": 1}})
    with pytest.raises(InputError, match=f"node: tuned_profile_sections: .*{cause}"):
        tuned.check_sections("node", sections)


def answering(*sections):
    return Host("node", lambda *_: Result(0, "\n--vcpe-section--\n".join(sections), ""))


def test_all_that_a_host_lacks_is_named():
    needs.require(answering("", ""), systemd=False)
    with pytest.raises(InputError, match="node: this role needs Debian and systemd"):
        needs.require(answering("", "lacking", "lacking"), systemd=True)


@pytest.mark.parametrize(
    ("card", "users", "cause"),
    [
        ({"name": "eno3"}, ("", ""), r"has no PCI network card eno2. Those that it has: 0000:02:00.0 \(eno3\)"),
        ({"pci": None}, ("", ""), "has no PCI network card eno2"),
        ({"needed_because": "carries the default route"}, ("", ""), "eno2 carries the default route"),
        ({}, ("br0\n\neno2", ""), "eno2 is in Open vSwitch, where br0 carries an SSH connection"),
        ({}, ("", "/sys/bus/pci/devices/0000:02:00.0/sriov_numvfs"), "eno2 has virtual functions"),
        ({"name": None}, ("", ""), "02:00.0 is in another network namespace"),
        ({"group_mates": ("0000:02:00.1",)}, ("", ""), "0000:02:00.0 shares its IOMMU group"),
    ],
)
def test_a_card_that_the_host_lacks_or_needs_is_not_bound(card, users, cause):
    free = Nic(name="eno2", pci="0000:02:00.0", driver="ice")
    bridge = Nic(name="br0", needed_because="carries an SSH connection")
    assert binding.choose(answering("eno2", ""), [free, bridge], ["eno2"]) == [free.pci]
    changed = free.model_copy(update=card)
    with pytest.raises(InputError, match=f"node: {cause}"):
        binding.choose(answering(*users), [changed, bridge], ["eno2" if changed.name else "02:00.0"])


@pytest.mark.parametrize("knob", [name for name, value in TUNED.knobs if isinstance(value, bool)])
def test_only_a_boot_knob_costs_a_reboot_with_or_without_a_look_at_the_server(knob):
    other = TUNED.derive("other", {knob: not getattr(TUNED.knobs, knob)})
    expected = 0 if knob in ("pinning", "fixed_frequency", "emc", "smc") else 2
    assert plan.count_reboots(booted_tuned(), LOADER, [TUNED, other, other, AS_FOUND, TUNED]) == expected
    assert plan.reboots_between([TUNED, other, other, AS_FOUND, TUNED]) == expected


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"grub": False}, "does not boot with Debian's GRUB"),
        ({"own_parameters": ("isolcpus=3",)}, "/etc/default/grub sets isolcpus=3"),
        ({"profile": BASELINE, "own_parameters": ("idle=poll",)}, "sets idle=poll"),
        ({"profile": BASELINE, "realtime_installed": True, "stock_installed": False}, "has no stock kernel"),
        ({"iommu_tables": False}, "Turn on VT-d"),
        ({"ice_package": False}, "cannot start an E810 without"),
        ({"machine": server(wan={"group_mates": ("0000:81:00.2",)})}, "shares its IOMMU group with 0000:81:00.2"),
        ({"machine": server(wan={"node": 0})}, "the ports are on NUMA nodes 0 and 1"),
        ({"machine": server(host=server_facts(memory_mb={0: 9000, 1: 3000}))}, "NUMA node 1 is 584 MB short"),
        ({"machine": server(cpus={"routers": 9})}, "6 cores short"),
    ],
)
def test_a_server_that_cannot_take_the_profile_is_refused(arguments, cause):
    with pytest.raises(InputError, match=f"node: .*{cause}"):
        tuning(**arguments)


def test_a_chain_longer_than_the_plan_is_refused_only_where_it_needs_cores():
    check_chains(server(), [(BASELINE, parse_topology("chain-3"))])
    with pytest.raises(InputError, match="room for 2 routers, and chain-3 has 3"):
        check_chains(server(), [(TUNED, parse_topology("chain-3"))])


def test_a_card_that_dpdk_shares_with_its_kernel_driver_is_not_bound():
    assert tuning(machine=server(driver="mlx5_core")).dpdk_cards == ()


def read_cards(links=(), routes="", ssh=""):
    devices = "/sys/bus/pci/devices"
    return nics.parse_nics(
        {
            "devices": "lo ../../devices/virtual/net/lo\n"
            "eno1 ../../devices/pci0000:00/0000:00:1c.0/0000:01:00.0/net/eno1\n"
            "usb0 ../../devices/pci0000:00/0000:00:14.0/usb1/1-1/1-1:1.0/net/usb0",
            "pci": f"{devices}/0000:01:00.0/class:0x020000\n{devices}/0000:01:00.0/numa_node:-1\n"
            f"{devices}/0000:00:1c.0/class:0x060400\n{devices}/0000:02:00.0/class:0x020000",
            "pci_links": "\n".join(
                f"{devices}/0000:{card}/iommu_group:../7" for card in ("01:00.0", "00:1c.0", "02:00.0")
            ),
            "addresses": json.dumps(list(links)),
            "speeds": "/sys/class/net/eno1/speed:1000\n/sys/class/net/usb0/speed:-1\n/sys/class/net/eno1/carrier:1",
            "routes": routes,
            "ssh": ssh,
            "bound": '{"0000:02:00.0": {"name": "eno2", "firmware": "1"}}',
        }
    )


def address(text, scope):
    return [{"ifname": "eno1", "addr_info": [{"local": text, "scope": scope}]}]


@pytest.mark.parametrize(
    ("state", "reason"),
    [
        ({"links": address("fe80::1", "link")}, None),
        ({"links": [{"ifname": "eno1", "master": "ovs-system"}]}, None),
        ({"links": address("192.0.2.2", "global")}, "has the address 192.0.2.2"),
        ({"routes": "default via fe80::1 dev eno1 proto ra"}, "carries the default route"),
        ({"routes": "default proto static\n\tnexthop via 192.0.2.1 dev eno1 weight 1"}, "carries the default route"),
        (
            {"links": address("fe80::1", "link"), "ssh": "0 0 [fe80::1]%eno1:22 [fe80::2]:9"},
            "carries an SSH connection",
        ),
        ({"links": [{"ifname": "eno1", "master": "bond0"}]}, "is a member of bond0"),
        ({"links": [{"ifname": "eno1.5", "link": "eno1"}]}, "carries eno1.5"),
    ],
)
def test_a_card_that_the_host_needs_is_known(state, reason):
    assert nics.find(read_cards(**state), "eno1").needed_because == reason


def test_a_card_is_found_by_name_by_address_and_by_the_name_that_it_had():
    cards = read_cards()
    assert [(card.speed_mbps, card.carrier) for card in cards] == [(1000, True), (None, None), (None, None)]
    assert [nics.find(cards, name).pci for name in ("eno1", "01:00.0", "eno2", "usb0")] == [
        *("0000:01:00.0", "0000:01:00.0", "0000:02:00.0", None)
    ]
    assert (cards[0].node, cards[0].group_mates, nics.find(cards, "eno9")) == (None, ("0000:02:00.0",), None)


@pytest.mark.parametrize(
    ("machine", "cause"),
    [
        (server(wan={"needed_because": "carries the default route"}), "default route. Its free ports: ens1f0."),
        (server(ports={"lan": "ens1f0", "wan": "eth9"}), "eth9, which this host lacks"),
        (server(ports={"lan": "ens1f0", "wan": PORTS["lan"]}), "twice"),
        (server(wan={"name": None}), "which no kernel driver has"),
    ],
)
def test_a_port_that_cannot_be_used_is_refused(machine, cause):
    with pytest.raises(InputError, match=f"node: lab_ports names .*{cause}"):
        refuse("node", port_obstacles(machine))


def test_only_the_cards_that_we_took_are_given_back():
    ours = Nic(name=None, pci="ours", driver="vfio-pci", bound=Bound(name="eno2", firmware="1"))
    cards = [ours, Nic(name=None, pci="theirs", driver="vfio-pci")]
    assert (list(binding.differences(cards, [])), binding.differences(cards, ["ours"])) == (["ours"], {})


FLOOR = Ports(lan="spare", wan="b0")


def cabled(name, profile, number=0):
    return host_vars(name, profile, ports=PORTS, tester_ports={"lan": f"a{number}", "wan": f"b{number}"})


def test_a_profile_runs_on_its_own_node_or_its_bases_or_the_only_one():
    both = [cabled("b", "baseline"), cabled("t", "tuned", 1), TESTER]
    check_testbed(both)
    assert [node_for(each, both).name for each in (BASELINE, TUNED, TUNED.derive("unpinned", {}))] == ["b", "t", "t"]
    assert node_for(BASELINE, both[1:]).name == "t"
    with pytest.raises(InputError, match="could run on b and t"):
        node_for(AS_FOUND, both)
    with pytest.raises(InputError, match="theirs: is to be left as found"):
        node_for(TUNED, [cabled("theirs", "as-found"), TESTER])


@pytest.mark.parametrize(
    ("hosts", "cause"),
    [
        ([host_vars(is_tester=True)], "is in both compute and tester"),
        ([host_vars(local=True), TESTER], "lab_local needs"),
        ([host_vars(), TESTER], "node: lab_ports is not set"),
        ([host_vars(ports=PORTS), TESTER], "node: lab_tester_ports is not set"),
        ([cabled("b", "baseline"), cabled("t", "tuned"), TESTER], "lab_tester_ports names a0 twice"),
        ([TESTER, TESTER], "Keep one"),
        ([cabled("b", "baseline"), host_vars(is_node=False, is_tester=True, tester_ports=PORTS)], "Move it there"),
        ([cabled("b", "baseline").model_copy(update={"floor_ports": FLOOR}), TESTER], "belongs to the tester's host"),
        ([cabled("b", "baseline"), TESTER.model_copy(update={"floor_ports": FLOOR})], "names b0, which has another"),
    ],
)
def test_hosts_that_make_no_lab_are_refused(hosts, cause):
    with pytest.raises(InputError, match=cause):
        check_testbed(hosts)


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"profile": "tunde"}, 'lab_profile: "tunde" is no profile. Did you mean "tuned"'),
        ({"profile": {"base": "tuned", "isolaton": False}}, 'Did you mean "isolation"'),
        ({"profile": {"base": "as-found", "pinning": True}}, "sets no knob"),
        ({"cpus": {"pmd": "2-"}}, 'lab_cpus.pmd: "2-" is no list of CPUs'),
        ({"cpus": {"pdm": "2"}}, 'lab_cpus.pdm: .*Did you mean "pmd"'),
        ({"ports": {"lan": "a"}}, "lab_ports.wan"),
        ({"ports": {"lan": "a", "wan": "b,c"}}, '"b,c" is no port'),
        ({"ports": yaml.safe_load("{lan: 0000:01:00.0, wan: b}")}, "lab_ports.lan: .*Put it in quotes"),
        ({"reboot_ok": "maybe"}, "lab_reboot_ok"),
    ],
)
def test_a_bad_variable_is_named(variables, cause):
    with pytest.raises(InputError, match=f"node: .*{cause}"):
        host_vars(**variables)
