"""Our own cloud, built by the roles over SSH."""

import os
import re
import shutil

import pytest
import yaml

import vcpe
from support.cloud import ADDRESSES, NODES, SECRETS, on, play, resources
from support.lab import BIN, VCPE, check_emulated_cpe, giving_way, run, succeed, summary, wait_for
from support.proxy import PROXY_VARIABLES, recorder, without_proxies

pytestmark = pytest.mark.lab

CONTROLLER_PORTS = (5000, 5671, 8774, 8778, 9292, 9696)


@pytest.fixture(scope="module")
def proxy():
    with recorder() as found:
        yield found


@pytest.fixture(scope="module")
def site_log(admin, proxy):
    """Of a user who has a proxy. The images go first, so that there is an upload too."""
    for image in list(admin.image.images()):
        admin.image.delete_image(image)
    settings = without_proxies(os.environ) | dict.fromkeys(PROXY_VARIABLES, f"http://127.0.0.1:{proxy[0]}")
    on("tuned-1", giving_way("$(pidof ovs-vswitchd)"))
    log = play("site", "-vvvv", "--diff", env=settings)
    on("tuned-1", giving_way("$(pidof qemu-system-x86_64)"))
    return log


def test_a_run_builds_the_cloud_and_gives_valid_trials_through_novas_servers(first_run):
    found = summary(first_run)
    assert {(c["profile"], c["topology"], c["runtime"], c["router"], c["valid_trials"]) for c in found["cells"]} == {
        (profile, topology, "openstack", router, 1)
        for profile, router in (("baseline", "linux"), ("tuned", "dpdk"))
        for topology in ("single", "chain")
    }
    for trial in (trial for trial in vcpe.load_run(first_run).trials if trial.valid):
        routers, audit = {"single": 1, "chain": 2}[trial.topology], trial.audit
        assert [server.host for server in audit.servers] == [f"{trial.profile}-1"] * routers
        assert {stream.hops for stream in trial.streams} == {(routers, routers)}
        assert trial.counters[f"r{routers}.wan.sent"] >= trial.streams[0].received > 0
        bound = {port.vif_type for server in audit.servers for port in server.ports}
        assert bound == {"vhostuser" if trial.profile == "tuned" else "ovs"}
        assert {"server_hosts", "port_bindings", "nova_pinning"} <= {
            c.name for c in audit.checks if c.state == "passed"
        }


def test_what_the_machine_cannot_pin_is_reported_as_unavailable(first_run):
    audits = {trial.topology: trial.audit for trial in vcpe.load_run(first_run).trials if trial.profile == "tuned"}
    pinning = {name: next(knob for knob in audit.knobs if knob.name == "pinning") for name, audit in audits.items()}
    assert pinning["single"].state == "applied"
    floats = not audits["chain"].servers[1].pinning
    assert floats or len(audits["chain"].host.allowed_cpus) > 3
    assert pinning["chain"].state == ("unavailable" if floats else "applied")
    caveats = " ".join(summary(first_run)["caveats"])
    assert ("leaves none for r2" in caveats, "not all alike" in caveats) == (floats, False)


def test_no_request_to_our_cloud_goes_to_the_users_proxy(site_log, proxy, admin):
    assert list(admin.image.images())
    assert proxy[1] == []


def test_no_service_sends_its_requests_to_a_proxy_that_its_hosts_systemd_names(admin):
    """Placement, which starts the soonest, must ask Keystone about our token. The others have its setting."""
    proxy = "systemd-run --unit=proxy --property=RuntimeMaxSec=300 -d python3 -m http.server --bind 127.0.0.1 3128"
    on("controller-1", f"cd /mnt; {proxy}")
    try:
        on(
            "controller-1",
            "systemctl set-environment https_proxy=http://127.0.0.1:3128; systemctl restart placement-api",
        )
        wait_for(lambda: ":8778 " in on("controller-1", "ss -Hltn"))
        answered = admin.placement.get("/resource_providers").ok
    finally:
        seen = on("controller-1", "systemctl unset-environment https_proxy; systemctl stop proxy; journalctl -u proxy")
    assert (answered, "CONNECT 198.19" in seen) == (True, False)
    for host, units in (("controller-1", "glance-api nova-api neutron-rpc-server"), ("tuned-1", "nova-compute")):
        assert on(host, f"systemctl show -p Environment {units}").count("no_proxy=198.19.0.10,") == len(units.split())


def test_a_user_who_lacks_the_passwords_does_not_replace_them(first_run, tmp_path):
    for name in ("key", "known_hosts"):
        shutil.copy(SECRETS / name, tmp_path)
    inventory = ("-i", "inventories/local-openstack", "-e", f"lab_secrets_dir={tmp_path}")
    done = run(BIN / "ansible-playbook", *inventory, "playbooks/controller.yml")
    assert "Set lab_secrets_dir to the folder that has them" in " ".join(done.stdout.split())
    assert not (tmp_path / "secrets.yml").exists()


def test_a_second_site_yml_changes_nothing(site_log, admin):
    before = resources(admin)
    assert before["servers"]
    changes = dict(re.findall(r"^(\S+) +: ok=\d+ +changed=(\d+)", play("site"), re.MULTILINE))
    assert changes == dict.fromkeys([*ADDRESSES, "local"], "0")
    assert resources(admin) == before


def test_a_limit_takes_nothing_from_the_node_that_it_leaves_out(site_log):
    limit = "--limit=!baseline-1"
    assert set(re.findall(r"changed=(\d+)", play("controller", limit))) == {"0"}
    done = run(BIN / "ansible-playbook", "-i", "inventories/local-openstack", "playbooks/compute.yml", limit)
    assert "baseline-1: is a container, but neither" in " ".join(done.stdout.split())
    assert on("baseline-1", "virsh list --name").strip()


def test_each_profile_has_its_flavor_and_its_aggregate(site_log, admin):
    found = resources(admin)
    hosts = {metadata["vcpe_profile"]: hosts for _, hosts, metadata in found["aggregates"]}
    specs = {hosts[s.pop("aggregate_instance_extra_specs:vcpe_profile")][0]: s for _, _, s in found["flavors"]}
    assert specs == {
        "baseline-1": {},
        "tuned-1": {
            "hw:cpu_policy": "dedicated",
            "hw:emulator_threads_policy": "share",
            "hw:mem_page_size": "large",
            "hw:numa_nodes": "1",
        },
    }


def test_a_guests_rings_are_as_long_as_its_router_asks(site_log):
    (driver,) = set(re.findall(r"<driver [^>]*queue_size[^>]*>", on("tuned-1", "virsh dumpxml $(virsh list --name)")))
    assert re.findall(r"(.x)_queue_size='1024'", driver) == ["rx", "tx"]


def test_services_listen_on_the_management_address_or_on_loopback(site_log):
    for host, address in ADDRESSES.items():
        sockets = [line.split()[4].rpartition(":") for line in on(host, "ss -Hltun").splitlines()]
        outside = {(where, int(port)) for where, _, port in sockets if where != "127.0.0.1" and port != "22"}
        ports = () if host in NODES else CONTROLLER_PORTS
        assert outside == {(address.replace("127.198.19", "198.19.0"), port) for port in ports}


def test_each_of_the_controllers_ports_speaks_tls_with_the_certificate_that_the_nodes_trust(site_log):
    trust = "-CAfile /etc/vcpe/controller.crt -verify_ip 198.19.0.10 -verify_return_error"
    for port in CONTROLLER_PORTS:
        said = on("tuned-1", f"timeout 30 openssl s_client -brief {trust} 198.19.0.10:{port} </dev/null 2>&1 || true")
        assert "Verification: OK" in said, port
    assert set(on("controller-1", "stat -c %a /etc/vcpe/*.key").split()) == {"600"}
    assert on("tuned-1", "ls /etc/vcpe").split() == ["controller.crt"]


def test_passwords_are_private_and_reach_no_log_and_no_run_folder(site_log, first_run):
    passwords = list(yaml.safe_load((SECRETS / "secrets.yml").read_text()).values())
    assert {(SECRETS / name).stat().st_mode & 0o777 for name in ("secrets.yml", "clouds.yaml")} == {0o600}
    texts = [site_log, *(path.read_text() for path in first_run.rglob("*") if path.is_file())]
    passwords.append(on("controller-1", "sed -n 2p /etc/vcpe/nova.key").strip())
    texts += [on(host, "journalctl; grep -rhI . /var/log; ps -ewwo args") for host in ADDRESSES]
    assert (len(set(passwords)), all(texts[-len(ADDRESSES) :])) == (7, True)
    assert not any(password in text for password in passwords for text in texts)
    for host in ADDRESSES:
        holders = on(host, f"grep -rlF -e {' -e '.join(passwords)} /etc /var/lib/vcpe | xargs stat -c %a")
        assert set(holders.split()) == {"600"}


def test_the_passwords_may_be_in_vault(first_run, tmp_path):
    shutil.copytree(SECRETS, tmp_path / "secrets")
    (tmp_path / "secrets/clouds.yaml").write_text(
        (SECRETS / "clouds.yaml").read_text().replace(str(SECRETS), f"{tmp_path}/secrets")
    )
    (tmp_path / "password").write_text("of the vault")
    vault = f"--vault-password-file={tmp_path}/password"
    succeed(BIN / "ansible-vault", "encrypt", vault, tmp_path / "secrets/secrets.yml")
    shown = play("controller", vault, "-e", f"lab_secrets_dir={tmp_path}/secrets")
    assert set(re.findall(r"changed=(\d+)", shown)) == {"0"}


def test_the_audit_sees_a_vcpu_that_was_moved_behind_novas_back(site_log):
    pins = on("tuned-1", "virsh vcpupin $(virsh list --name) 0 | awk '$1 == 0 {print $2}'").strip()
    on("tuned-1", "virsh vcpupin $(virsh list --name) 0 0-1")
    try:
        done = run(VCPE, "audit", "-i", "local-openstack")
    finally:
        on("tuned-1", f"virsh vcpupin $(virsh list --name) 0 {pins}")
    assert done.returncode == 1
    assert f"Nova has vCPU 0 of r1 on CPU {pins}, but libvirt has it on 0-1" in " ".join(done.stdout.split())


def test_a_queue_that_neutron_unpinned_and_a_tap_that_the_switch_put_down_are_mended(site_log):
    tap = on("baseline-1", "ovs-vsctl list-ports br-int | grep -m 1 ^tap").strip()
    on("baseline-1", f"ip link set dev {tap} down")
    port = on("tuned-1", "ovs-vsctl list-ports br-int | grep -m 1 ^vhu").strip()
    on("tuned-1", f"ovs-vsctl clear Interface {port} other_config")
    assert port in on("tuned-1", "ovs-appctl dpif-netdev/pmd-rxq-show")
    play("vnfs")
    assert "pmd-rxq-affinity" in on("tuned-1", f"ovs-vsctl get Interface {port} other_config")
    assert tap in on("baseline-1", "ip link show up")


def test_the_short_business_cpe_runs_on_novas_servers(first_run, tmp_path):
    succeed(VCPE, "run", "emulated-cpe", "-i", "local-openstack", "-o", tmp_path / "run", "--strict", timeout=2400)
    check_emulated_cpe(tmp_path / "run", "openstack")
