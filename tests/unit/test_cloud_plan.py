import re

import pytest

from support.hosts import CONTROLLER, EDGES, EXISTING, ON_CLOUD, facts, host_vars, server
from support.samples import campaign_file
from vcpe.errors import InputError
from vcpe.node.machine import Machine
from vcpe.precheck.rack import check_rack
from vcpe.runtimes.openstack import refusals
from vcpe.runtimes.openstack.attach import describe
from vcpe.runtimes.openstack.chain_plan import plan_chain
from vcpe.runtimes.openstack.node_plan import plan_node
from vcpe.spec.loader import load_campaign
from vcpe.spec.plan import plan_blocks
from vcpe.spec.profiles import shipped_profile
from vcpe.spec.topology import FUNCTIONS_MAX, inventory_topology

CABLES = {"ports": {"lan": "lan", "wan": "wan"}, "tester_ports": {"lan": "lan0", "wan": "wan0"}}
TESTER = host_vars("timer", is_node=False, is_tester=True)
SIZE = {"vcpus": 4, "ram_mb": 2048}


def chain(machine, profile="tuned", topology="chain", **knobs):
    images = {kind: f"/cache/1234/{kind}.img" for kind in ("linux", "dpdk")}
    return plan_chain(machine, shipped_profile(profile).derive(profile, knobs), inventory_topology(topology), images)


def container(cpu_count, kvm=True):
    node = host_vars(local=True, is_container=True, **ON_CLOUD, **CABLES)
    return Machine(vars=node, facts=facts(cpu_count, kvm=kvm))


def hardware(flavor):
    return {key.removeprefix("hw:"): value for key, value in flavor.extra_specs.items() if key.startswith("hw:")}


def test_the_cpu_plan_sets_novas_cpus_and_reserves_the_switchs_pages():
    plan = plan_node(server(**ON_CLOUD), shipped_profile("tuned"), {})
    assert (plan.dedicated_cpus, plan.shared_cpus, plan.datapath_type) == ("5-6,13-14", "0-3,7-11,15", "netdev")
    assert plan.reserved_pages == ("node:0,size:1048576,count:1", "node:1,size:1048576,count:1")


def test_the_baseline_shares_every_cpu_and_uses_the_kernels_datapath():
    plan = plan_node(server(**ON_CLOUD), shipped_profile("baseline"), {})
    assert (plan.dedicated_cpus, plan.shared_cpus, plan.datapath_type, plan.reserved_pages) == (
        "",
        "0-15",
        "system",
        (),
    )
    assert hardware(chain(server(**ON_CLOUD), "baseline").flavors[0]) == {}


def test_a_tuned_flavor_has_real_time_vcpus_only_where_we_isolated_the_cores():
    pinned = {
        "mem_page_size": "large",
        "numa_nodes": "1",
        "cpu_policy": "dedicated",
        "emulator_threads_policy": "share",
    }
    (flavor,) = chain(server(**ON_CLOUD)).flavors
    assert hardware(flavor) == pinned | {"cpu_realtime": "yes", "cpu_realtime_mask": "^0"}
    for plan in (chain(server(**ON_CLOUD), isolation=False), chain(server(**EXISTING)), chain(container(16))):
        assert [hardware(flavor) for flavor in plan.flavors] == [pinned]


def test_two_cores_dedicate_one_vcpu_and_the_next_router_floats():
    servers = chain(container(2)).servers
    assert [(it.flavor.size.vcpus, "cpu_policy" in hardware(it.flavor)) for it in servers] == [(1, True), (1, False)]


def test_an_emulated_router_has_one_vcpu_in_either_profile():
    for profile in ("baseline", "tuned"):
        assert [chain(container(16, kvm), profile).flavors[0].size.vcpus for kvm in (True, False)] == [2, 1]


def test_an_existing_cloud_gets_no_aggregate_and_keeps_its_flavor_and_networks():
    overrides = {"router": {"flavor": "m1"}, "networks": {"lan": {"name": "a"}, "wan": EDGES["wan"]}}
    plan = chain(server(**EXISTING | overrides))
    assert (plan.aggregate, [(it.name, it.size, it.extra_specs) for it in plan.flavors]) == (None, [("m1", None, {})])
    assert [(it.existing, it.physnet, it.vlan) for it in plan.segments] == [
        ("a", None, None),
        (None, None, None),
        (None, "wan", 100),
    ]


def test_the_longest_chain_has_a_network_of_its_own_for_each_segment():
    segments = chain(server(**ON_CLOUD), topology=f"chain-{FUNCTIONS_MAX}").segments
    assert len(set(segments)) == FUNCTIONS_MAX + 1


def test_the_tester_tags_its_frames_unless_a_switch_takes_the_tag_off():
    machine = server(**EXISTING | {"networks": EDGES | {"wan": EDGES["wan"] | {"tagged": False}}})
    assert [end.vlan for end in describe(machine.vars, chain(machine)).endpoints] == [100, None]


def test_a_users_template_is_rendered_for_each_router_and_a_new_image_file_is_uploaded_anew(tmp_path):
    (tmp_path / "first.j2").write_bytes(b"\xef\xbb\xbf{{ router.name }} {{ router.routes[0].gateway }} {{ '{{' }}\r\n")
    (tmp_path / "vyos.img").write_bytes(b"QFI\xfb")
    machine = server(
        **ON_CLOUD, router={"image": f"{tmp_path}/vyos.img", "template": f"{tmp_path}/first.j2", "size": SIZE}
    )
    plan = chain(machine)
    assert [it.user_data for it in plan.servers] == ["r1 198.18.1.2 {{\n", "r2 198.18.1.1 {{\n"]
    assert (plan.images[0].disk_format, plan.servers[0].router, plan.flavors[0].size.vcpus) == ("qcow2", "vyos.img", 4)
    (tmp_path / "vyos.img").write_bytes(b"another")
    assert chain(machine).images[0].name != plan.images[0].name


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        (ON_CLOUD | {"controller": None}, "needs a cloud"),
        (ON_CLOUD | {"controller": CONTROLLER | {"address": "0.0.0.0"}}, 'lab_address: "0.0.0.0" is no IPv4 address'),
        (ON_CLOUD | {"ssh": False}, "a node of our own cloud is built over SSH"),
        (ON_CLOUD | {"profile": "as-found"}, "cannot join our cloud"),
        (ON_CLOUD | {"profile": {"base": "tuned", "hugepages": False}}, "passes no frame without hugepages"),
        (ON_CLOUD | {"networks": {"lan": {"physnet": "p"}, "wan": {"physnet": "p"}}}, "names a physnet twice"),
        (ON_CLOUD | {"cloud_host": "a b"}, "is no name for a host in Nova"),
        ({"cloud": "theirs"}, "lab_cloud is for routers on OpenStack"),
        (EXISTING | {"networks": {}}, "lab_networks.lan is not set"),
        (EXISTING | {"networks": EDGES | {"lan": {"vlan": 4095}}}, "lab_networks.lan.vlan: Input should be less"),
        (EXISTING | {"networks": EDGES | {"lan": {"physnt": "p"}}}, 'Did you mean "physnet"?'),
        (EXISTING | {"networks": EDGES | {"inner": {"vlans": [5]}}}, "has vlans, but no physnet"),
        (EXISTING | {"networks": EDGES | {"inner": {"names": ["a"]}}, "topology": "chain-3"}, "List more names"),
        (EXISTING | {"router": {"image": "vyos"}}, "also needs a template"),
        (EXISTING | {"router": {"flavor": "m1", "size": SIZE}}, "both a flavor and a size"),
        (EXISTING | {"router": {"template": "/no/such.j2"}}, "lab_router.template: "),
    ],
)
def test_what_cannot_work_is_refused_from_the_inventory_alone(variables, message):
    with pytest.raises(InputError, match=re.escape(message)):
        check_rack([host_vars(**CABLES | variables), TESTER], None)


@pytest.mark.parametrize(("text", "message"), [("\n{% for %}", "first.j2:2: "), ("{{ router.nmae }}", "'nmae'")])
def test_a_mistake_in_a_template_is_named_before_anything_changes(text, message, tmp_path):
    (tmp_path / "first.j2").write_text(text)
    with pytest.raises(InputError, match=re.escape(message)):
        check_rack([host_vars(**CABLES, **EXISTING, router={"template": f"{tmp_path}/first.j2"}), TESTER], None)


@pytest.mark.parametrize("load", [{"rate": "10001 pps"}, {"rate": "9000 pps", "frames": 1500}])
def test_a_load_that_could_hurt_tenants_needs_the_opt_in(load, tmp_path):
    blocks = plan_blocks(load_campaign(campaign_file(tmp_path, **load)))
    with pytest.raises(InputError, match="lab_heavy_load_ok"):
        check_rack([host_vars(**CABLES, **EXISTING), TESTER], blocks)
    check_rack([host_vars(**CABLES, **EXISTING, heavy_load_ok=True), TESTER], blocks)
    check_rack([host_vars(**CABLES, **ON_CLOUD), TESTER], blocks)


def test_our_cloud_is_refused_on_debian_12():
    with pytest.raises(InputError, match="Install Debian 13, or set lab_runtime: qemu"):
        refusals.check_release("node", facts(systemd=True))


def test_a_testers_host_that_cannot_be_the_controller_is_refused_before_it_is_tuned():
    tester = Machine(vars=host_vars("controller", is_node=False, is_tester=True), facts=facts(systemd=True))
    refusals.check_shared_controller(tester, [host_vars(**EXISTING, controller=CONTROLLER)])
    with pytest.raises(InputError, match="controller: our cloud is built from Debian 13's packages"):
        refusals.check_shared_controller(tester, [host_vars(**ON_CLOUD)])


BRANCH = {"name": "branch", "functions": [{"firewall": {"rules": 2}}, "nat", "router"], "tenants": 2}


def test_each_tenant_has_networks_of_its_own():
    machine = server(**ON_CLOUD)
    plan = chain(machine, topology=BRANCH)
    joined = [[plan.segments[plan.segment_index(it, end)].vlan for end in it.interfaces] for it in plan.servers]
    assert joined == [[1001, 101], [101, 102], [102, 2001], [1002, 103], [103, 104], [104, 2002]]
    ends = describe(machine.vars, plan).endpoints
    assert [(it.vlan, it.opens_flows) for it in ends] == [(1001, True), (2001, False)]


@pytest.mark.parametrize(
    "wan", [{}, {"last_vlan": 200}, {"last_vlan": 201, "tagged": False}, {"last_vlan": 201, "name": "n"}]
)
def test_on_anothers_cloud_tenants_take_only_the_vlans_that_they_were_given(wan):
    def planned(**keys):
        networks = {
            "lan": {"physnet": "p", "vlan": 100, "last_vlan": 101},
            "wan": {"physnet": "p", "vlan": 200, **keys},
        }
        return chain(server(**EXISTING | {"networks": networks}), topology=BRANCH)

    assert [it.vlan for it in planned(last_vlan=201).segments if it.vlan] == [100, 200, 101, 201]
    with pytest.raises(InputError, match=r"each needs a tagged VLAN on lab_networks\.wan"):
        planned(**wan)


def own_router(tmp_path, template, **keys):
    (tmp_path / "first.j2").write_text(template)
    return server(**ON_CLOUD, router={"image": "theirs", "template": f"{tmp_path}/first.j2", "size": SIZE, **keys})


@pytest.mark.parametrize("places", [1, "Firewall", [1, "shaper"], "1, shaper"])
def test_a_users_image_stands_at_its_place_and_is_told_its_function(tmp_path, places):
    template = "{{ router.tenant }} {{ router.function.kind }} {{ router.denials | map(attribute='port') | list }}"
    plan = chain(own_router(tmp_path, template, places=places), topology=BRANCH)
    assert [it.router for it in plan.servers] == ["theirs", "dpdk", "dpdk"] * 2
    assert [it.user_data for it in plan.servers[::3]] == [f"{tenant} firewall [1024, 136]" for tenant in (1, 2)]
    assert ("\nnat\n" in plan.servers[1].user_data, [it.file is None for it in plan.images]) == (True, [True, False])


@pytest.mark.parametrize(
    ("template", "places", "told"),
    [("", 4, "names no place of branch"), ("", 0, 'cannot be "0"'), ("x" * 49_150, 1, "gives 49,150 bytes for r1")],
    ids=range(3),
)
def test_an_image_that_could_not_run_is_refused(tmp_path, template, places, told):
    steps = [(shipped_profile("tuned"), inventory_topology(BRANCH))]
    with pytest.raises(InputError, match=told):
        refusals.check_node(own_router(tmp_path, template, places=places).vars, steps)


def test_proving_the_shapers_is_a_load_on_anothers_cloud_too():
    line = inventory_topology({"name": "line", "functions": {"shaper": {"rate": "60 Mbps"}}})
    refusals.check_node(host_vars(**EXISTING, heavy_load_ok=True), [(shipped_profile("tuned"), line)])
    with pytest.raises(InputError, match="proving the shapers of line sends 120 Mbps"):
        refusals.check_node(host_vars(**EXISTING), [(shipped_profile("tuned"), line)])
