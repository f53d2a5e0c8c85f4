"""The same cloud, as one that somebody else runs: we get a project, a clouds.yaml entry and the names of two hosts."""

import base64
import contextlib
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
import yaml

import vcpe
from support import ROOT
from support.cloud import (
    ADDRESSES,
    DIRECT,
    NODES,
    SSH_OPTIONS,
    configuration,
    connect,
    new_project,
    on,
    resources,
    tiny_image,
)
from support.hosts import EXISTING, server
from support.lab import VCPE, background, run, succeed, summary
from support.namespaces import namespace_host
from support.samples import campaign_file
from vcpe.runtimes.openstack import reservation
from vcpe.runtimes.openstack.api import Cloud
from vcpe.runtimes.openstack.chain_plan import plan_chain
from vcpe.spec.profiles import shipped_profile
from vcpe.spec.topology import parse_topology

pytestmark = pytest.mark.lab

HERE = Path(__file__).parent
SMALL = "vcpe-baseline-1-small"
ONE_VCPU = {"vcpus": 1, "ram_mb": 256}  # an emulated guest with two hangs now and then


def our_linux_image():
    return max(Path("/var/cache/vcpe/guest").glob("*/linux-router.img"), key=os.path.getmtime)


def vlans(node, first):
    return {side: {"physnet": f"{node}-{side}", "vlan": first + index} for index, side in enumerate(("lan", "wan"))}


@pytest.fixture(scope="module")
def emptied(admin, tmp_path_factory):
    """Taken down as servers are, whose cloud outlives the lab."""
    groups = yaml.safe_load((ROOT / "inventories/local-openstack/hosts.yml").read_text())["all"]
    groups["children"]["servers"] = groups["children"].pop("containers")
    del groups["children"]["tester"], groups["vars"]["lab_local"]
    inventory = tmp_path_factory.mktemp("servers") / "hosts.yml"
    inventory.write_text(yaml.safe_dump({"all": groups}))
    assert resources(admin)["servers"]
    succeed(VCPE, "down", "-i", inventory)
    assert not any(resources(admin).values())


@pytest.fixture(scope="module")
def project(emptied, admin):
    """The operator's part."""
    on("baseline-1", "ovs-vsctl add-port br-lan lan -- add-port br-wan wan")
    # The userspace datapath can put a new tap down, and vcpe changes nothing on the hosts of another's cloud.
    raise_taps = "cd /sys/class/net; while sleep 3; do ls | grep ^tap | xargs -I TAP ip link set dev TAP up; done"
    on("baseline-1", f"systemd-run --property=RuntimeMaxSec=3600 sh -c '{raise_taps}'")
    return new_project(admin, "lab")


@pytest.fixture(scope="module")
def strangers(project, admin):
    """A colleague's things in the same project, under the very names that ours will have."""
    sdk, name = connect(project), "vcpe-baseline-1"
    image = sdk.create_image(f"{name}-linux", filename=str(our_linux_image()), disk_format="raw", wait=True)
    flavor = sdk.compute.create_flavor(name=f"{name}-small", vcpus=1, ram=256, disk=1)
    huge = sdk.compute.create_flavor(name="huge", vcpus=1, ram=512, disk=1)
    sdk.compute.create_flavor_extra_specs(huge, {"hw:mem_page_size": "large", "hw:cpu_policy": "dedicated"})
    network = sdk.network.create_network(name=f"{name}-0")
    sdk.network.create_subnet(network_id=network.id, cidr="198.18.9.0/24", ip_version=4, is_dhcp_enabled=False)
    wanted = {"tunnel": {"mtu": 1442}}
    for place, node, first in (("branch", "tuned-1", 210), ("office", "baseline-1", 220)):
        for side, given in vlans(node, first).items():
            provider = {"provider_physical_network": given["physnet"], "provider_segmentation_id": given["vlan"]}
            wanted[f"{place}-{side}"] = {"provider_network_type": "vlan", **provider}
    for called, kind in wanted.items():
        made = sdk.network.create_network(name=called, **kind)
        sdk.network.create_subnet(network_id=made.id, cidr="198.18.10.0/24", ip_version=4, is_dhcp_enabled=False)
    running = sdk.compute.create_server(
        name=f"{name}-r1",
        image_id=image.id,
        flavor_id=flavor.id,
        networks=[{"uuid": network.id}],
        host="baseline-1",
        user_data=base64.b64encode(b"port 198.18.9.2/24\n").decode(),
    )
    sdk.compute.wait_for_server(running, wait=300)
    admin.compute.add_host_to_aggregate(admin.compute.create_aggregate(name=f"{name}-baseline"), "baseline-1")
    return sdk


@pytest.fixture(scope="module")
def other_project(emptied, admin):
    """Its things have our tag and the names in our plan. Its networks have those that our inventory gives."""
    sdk, tag = connect(new_project(admin, "other")), "vcpe-baseline-1"
    machine = server(**EXISTING | {"cloud_host": "baseline-1", "router": {"size": ONE_VCPU}})
    plan = plan_chain(machine, shipped_profile("baseline"), parse_topology("single"), {"linux": str(our_linux_image())})
    image, _ = (tiny_image(sdk, plan.images[0].name, tags=[tag], visibility="public") for _ in range(2))
    name = plan.flavors[0].name
    flavor = sdk.compute.create_flavor(id=name, name=name, description=tag, vcpus=1, ram=40_000, disk=1)
    sdk.network.create_port(
        network_id=sdk.network.create_network(name="branch-lan", description=tag).id, description=tag
    )
    # No host has room for it, so it costs no CPU.
    marks = {"name": f"{tag}-r1", "tags": [tag], "metadata": {"vcpe_router": "r1"}}
    failed = sdk.compute.create_server(image_id=image.id, flavor_id=flavor.id, networks="none", **marks)
    sdk.compute.wait_for_server(failed, status="ERROR", failures=["ACTIVE"], interval=0.5)


@pytest.fixture(scope="module")
def tester_shell(first_run, tmp_path_factory):
    with namespace_host(tmp_path_factory.mktemp("tester"), "timer", network="vcpe-tester") as (_, shell):
        yield shell


@pytest.fixture
def command(project, strangers, other_project, tester_shell, admin, tmp_path):
    """Runs vcpe on the nodes that are named. Whatever it does, the cloud and its hosts must end as they began."""

    def invoke(*arguments, entry=project, password=None, **overrides):
        password = password or entry["auth"]["password"]
        entry = entry | {"auth": entry["auth"] | {"password": password}}
        (tmp_path / "clouds.yaml").write_text(yaml.safe_dump({"clouds": {"theirs": entry}}))
        nodes = {}
        for index, (profile, node) in enumerate(zip(("baseline", "tuned"), NODES, strict=True)):
            nodes[profile] = {
                **{"lab_cloud": "theirs", "lab_cloud_host": node, "lab_runtime": "openstack", "lab_profile": profile},
                **{"lab_networks": vlans(node, 100), "lab_tester_ports": {"lan": f"lan{index}", "wan": f"wan{index}"}},
                **{"ansible_host": ADDRESSES[node], "ansible_port": 2222, "ansible_ssh_common_args": SSH_OPTIONS},
                "lab_router": {"size": ONE_VCPU},
            }
        timer = {
            "ansible_connection": "local",
            "ansible_python_interpreter": "/usr/bin/python3",
            "ansible_shell_executable": str(tester_shell),
            "lab_profile": "as-found",
        }
        groups = {"compute": {name: nodes[name] | own for name, own in overrides.items()}, "tester": {"timer": timer}}
        inventory = {name: {"hosts": hosts} for name, hosts in groups.items()}
        # The control machine's own tasks would fail if they heeded this.
        inventory["all"] = {"vars": {"ansible_become": True, "ansible_become_user": "absent"}}
        for group in groups:
            inventory[group]["vars"] = {"ansible_become_user": "root"}
        (tmp_path / "hosts.yml").write_text(yaml.safe_dump(inventory))
        # Where clouds.yaml is.
        done = run(VCPE, *arguments, "-i", "hosts.yml", cwd=tmp_path, env=os.environ | DIRECT, timeout=600)
        done.said = " ".join((done.stdout + done.stderr).split())
        assert password not in done.said
        return done

    def state():
        return resources(admin), [configuration(node) for node in NODES]

    before = state()
    assert sorted(status for _, _, status in before[0]["servers"]) == ["ACTIVE", "ERROR"]
    yield invoke
    assert state() == before


@pytest.fixture(scope="module")
def vendor_image(first_run, tmp_path_factory):
    """Our Linux router's kernel with another init, as a qcow2 file."""
    folder = tmp_path_factory.mktemp("vendor")
    shutil.copy(our_linux_image(), folder / "disk.raw")
    script = (
        f"install -m 755 {HERE}/vendor-init init; mcopy -i disk.raw ::initrd initrd\n"
        "echo init | cpio --quiet --create --format=newc | zstd >>initrd; mcopy -o -i disk.raw initrd ::initrd\n"
        "qemu-img convert -O qcow2 disk.raw vendor.qcow2"
    )
    succeed("sh", "-ec", script, cwd=folder)
    return folder / "vendor.qcow2"


@pytest.fixture
def tuned_cables(project):
    """Only for a test that needs them, because the PMD then takes a core."""
    for side in ("lan", "wan"):
        device = f"options:dpdk-devargs=net_af_packet_{side},iface={side}"
        on("tuned-1", f"ovs-vsctl add-port br-{side} {side} -- set Interface {side} type=dpdk {device}")
    yield
    on("tuned-1", "ovs-vsctl del-port lan -- del-port wan")


def test_it_is_measured_over_vlans_with_and_without_ssh(tuned_cables, command, tester_shell, tmp_path):
    campaign = campaign_file(tmp_path, rate="50 pps", duration="2 s")
    tuned = {"lab_ssh": False, "ansible_port": 1, "lab_router": {"flavor": "huge"}}
    tuned["lab_networks"] = {"lan": {"name": "branch-lan", "vlan": 210}, "wan": {"name": "branch-wan", "vlan": 211}}
    with contextlib.ExitStack() as stack:
        tags = "exec timeout 600 tshark -i {} -f 'vlan and udp' -c 20 -T fields -e vlan.id"
        captures = [stack.enter_context(background(tester_shell, "-c", tags.format(name))) for name in ("lan0", "wan1")]
        done = command("run", campaign, "-o", tmp_path / "run", baseline={}, tuned=tuned)
        assert done.returncode == 0, done.said
        assert [set(capture.communicate(timeout=10)[0].split()) for capture in captures] == [{"100"}, {"211"}]

    found = summary(tmp_path / "run")
    assert [(cell["datapath"], cell["valid_trials"]) for cell in found["cells"]][1] == ("dpdk", 1)
    audits = {trial.profile: trial.audit for trial in vcpe.load_run(tmp_path / "run").trials if trial.valid}
    checks = {name: {check.name: check.state for check in audit.checks} for name, audit in audits.items()}
    assert (checks["baseline"]["nova_pinning"], checks["tuned"]["nova_pinning"]) == ("passed", "unknown")
    assert [(server.host, server.flavor) for server in audits["tuned"].servers] == [("tuned-1", "huge")]
    assert any("tuned was seen only through the cloud's API" in caveat for caveat in found["caveats"])


@pytest.fixture(scope="module")
def member(project, strangers, admin):
    """A user with no admin's rights, whom the operator has given what the docs ask for."""
    docs = (ROOT / "docs/existing-cloud.md").read_text()
    policies = re.findall(r"```yaml\n# (/etc/\S+)\n(.*?)```", docs, re.DOTALL)
    assert len(policies) == 2
    for path, text in policies:
        on("controller-1", f"mkdir -p $(dirname {path}); printf %s {shlex.quote(text)} >{path}")
    identity, login = admin.identity, {"username": "member", "password": "of-the-member"}
    user = identity.create_user(name=login["username"], password=login["password"], domain_id="default")
    for role in (identity.find_role("member"), identity.create_role(name="vcpe")):
        identity.assign_project_role_to_user(strangers.current_project_id, user, role)
    return project | {"auth": project["auth"] | login}


def test_a_member_measures_a_chain_over_a_tunnels_mtu_and_is_refused_larger_frames(member, command, tmp_path):
    networks = {side: {"name": f"office-{side}", "vlan": vlan} for side, vlan in (("lan", 220), ("wan", 221))}
    baseline = {"lab_networks": networks | {"inner": {"names": ["tunnel"]}}, "lab_router": {"flavor": SMALL}}
    keys = {"profiles": "baseline", "topologies": "chain", "rate": "50 pps", "duration": "2 s"}

    done = command("doctor", entry=member, baseline=baseline)
    assert (done.returncode, '"tunnel" has an MTU of 1442' in done.said) == (0, True), done.said
    done = command("doctor", entry=member, baseline={"lab_networks": networks | {"wan": {"name": "absent"}}})
    assert ('has no network "absent"' in done.said, "Set lab_router.flavor" in done.said) == (True, True), done.said

    too_large = campaign_file(tmp_path, frames=[64, 1461], **keys)
    done = command("run", too_large, "-o", tmp_path / "refused", entry=member, baseline=baseline)
    assert (done.returncode, "which is room for 1460" in done.said) == (2, True), done.said
    assert not (tmp_path / "refused").exists()

    fitting = campaign_file(tmp_path, frames=1460, **keys)
    done = command("run", fitting, "-o", tmp_path / "run", entry=member, baseline=baseline)
    assert done.returncode == 0, done.said
    (trial,) = (trial for trial in vcpe.load_run(tmp_path / "run").trials if trial.valid)
    assert {(stream.hops, stream.received > stream.sent / 2) for stream in trial.streams} == {((2, 2), True)}
    passed = {check.name for check in trial.audit.checks if check.state == "passed"}
    assert passed == {"server_hosts", "port_bindings", "nova_pinning"}


def vendor(image, template, **more):
    return {"image": str(image), "template": str(template), "size": ONE_VCPU} | more


def test_a_users_own_image_routes_in_a_chain_of_three(command, vendor_image, tmp_path):
    campaign = campaign_file(tmp_path, profiles="baseline", topologies="chain-3", rate="50 pps", duration="2 s")
    networks = vlans("baseline-1", 100) | {"inner": {"physnet": "baseline-1-inner", "vlans": [300, 301]}}
    baseline = {"lab_router": vendor(vendor_image, HERE / "vendor.j2"), "lab_networks": networks}
    done = command("run", campaign, "-o", tmp_path / "run", baseline=baseline)
    assert done.returncode == 0, done.said
    (trial,) = (trial for trial in vcpe.load_run(tmp_path / "run").trials if trial.valid)
    assert (trial.audit.router, {stream.hops for stream in trial.streams}) == ("vendor.qcow2", {(3, 3)})


def test_it_stands_beside_our_functions_and_is_not_taken_for_one(command, vendor_image, tmp_path):
    def run_with(places):
        topology = {"name": "mixed", "functions": ["router", {"firewall": {"rules": 2000}}, "router"]}
        campaign = campaign_file(tmp_path, profiles="baseline", topologies=topology, rate="50 pps", duration="2 s")
        networks = vlans("baseline-1", 100) | {"inner": {"physnet": "baseline-1-inner", "vlans": [300, 301]}}
        router = vendor(vendor_image, HERE / "vendor.j2", places=places)
        return command(
            "run", campaign, "-o", tmp_path / str(places), baseline={"lab_router": router, "lab_networks": networks}
        )

    done = run_with(3)
    assert done.returncode == 0, done.said
    (trial,) = (trial for trial in vcpe.load_run(tmp_path / "3").trials if trial.valid)
    assert [server.router for server in trial.audit.servers] == ["linux", "linux", "vendor.qcow2"]
    done = run_with("firewall")
    assert (done.returncode, "passed the firewall r2" in done.said) == (3, True), done.said


def test_a_router_that_never_forwards_is_named_with_its_console(command, vendor_image, tmp_path):
    template = tmp_path / "misspelt.j2"
    template.write_text((HERE / "vendor.j2").read_text().replace("routing", "ruoting"))
    done = command("up", baseline={"lab_router": vendor(vendor_image, template, boot_s=40)})
    assert done.returncode == 3
    assert "upstream frames are not forwarded, though both ends of the chain answer ARP" in done.said
    assert "VendorOS: unknown command: ruoting" in done.said


def test_doctor_passes_a_sound_inventory_and_names_a_host_that_nova_lacks(command):
    done = command("doctor", baseline={}, tuned={"lab_ssh": False})
    assert done.returncode == 0, done.said
    done = command("doctor", baseline={"lab_cloud_host": "baseline1"})
    assert 'Nova has no host "baseline1". Set lab_cloud_host. Did you mean "baseline-1"?' in done.said


def test_a_host_that_another_lab_of_the_project_uses_is_left_to_it(command, strangers, admin):
    """Its tester has the same name in its inventory."""
    node = server(**EXISTING | {"cloud_host": "baseline-1"}).vars
    cloud, other = Cloud(node, strangers), reservation.Holder("timer", "another-machine")
    assert reservation.take(cloud, other)
    network = strangers.network.create_network(name=f"{cloud.tag}-0", description=cloud.tag)
    before = resources(admin)
    try:
        for verb in ("up", "down"):
            done = command(verb, baseline={})
            assert (done.returncode, done.said.count("with the tester timer, is using baseline-1")) == (3, 1), done.said
            assert resources(admin) == before
    finally:
        reservation.release(cloud, other)
    assert command("down", baseline={}).returncode == 0
    assert not strangers.network.find_network(network.id)


def test_a_wrong_password_is_named(command):
    done = command("up", password="not-the-password", baseline={})
    assert done.returncode == 2
    assert 'baseline: lab_cloud "theirs": Keystone refused the credentials' in done.said


def test_an_exhausted_quota_is_named(command, strangers, admin):
    admin.set_compute_quotas(strangers.current_project_id, instances=1)
    try:
        doctor, done = command("doctor", baseline={}), command("up", baseline={})
    finally:
        admin.delete_compute_quotas(strangers.current_project_id)
    assert done.returncode == 3
    assert "cannot create the server vcpe-baseline-1-r1: Quota exceeded for instances" in done.said
    assert "blocked quota: the project's quota is short (servers: 1 needed, 0 free)" in doctor.said


def test_no_valid_host_comes_with_what_was_asked_and_what_is_there(command):
    done = command("up", tuned={"lab_router": {"size": {"vcpus": 64, "ram_mb": 512}}})
    assert done.returncode == 3
    assert "No valid host was found" in done.said
    assert "asks for 64 vCPUs" in done.said
    assert "tuned-1 can give one server" in done.said


def test_a_flavor_without_hugepages_is_refused_on_a_vhost_user_node(command):
    done = command("up", tuned={"lab_router": {"flavor": "vcpe-baseline-1-small"}})
    assert done.returncode == 2
    assert 'the flavor "vcpe-baseline-1-small" asks for no hugepages' in done.said
