"""The cloud of local-openstack, as its operator sees it."""

from pathlib import Path

import openstack
import yaml

from support.lab import BIN, succeed

SECRETS = Path("~/.cache/vcpe/local-openstack").expanduser()
ADDRESSES = {"controller-1": "127.198.19.10", "baseline-1": "127.198.19.11", "tuned-1": "127.198.19.12"}
NODES = ("baseline-1", "tuned-1")
SSH_OPTIONS = f"-F none -i {SECRETS}/key -o UserKnownHostsFile={SECRETS}/known_hosts"

# For a client that takes this cloud for somebody else's, and so would use the user's proxy.
DIRECT = {"no_proxy": ADDRESSES["controller-1"]}


def play(name, *options, **settings):
    inventory = ("-i", "inventories/local-openstack")
    return succeed(BIN / "ansible-playbook", *inventory, f"playbooks/{name}.yml", *options, timeout=1200, **settings)


def on(host, script):
    return succeed("ssh", *SSH_OPTIONS.split(), "-p", 2222, f"root@{ADDRESSES[host]}", script)


def admin_entry():
    return yaml.safe_load((SECRETS / "clouds.yaml").read_text())["clouds"]["vcpe"]


def connect(entry):
    sdk = openstack.connect(load_yaml_config=False, load_envvars=False, **entry)
    sdk.session.session.trust_env = False  # no proxy
    return sdk


def new_project(admin, name):
    """Returns the clouds.yaml entry of its user, who is an admin."""
    login = {"username": f"{name}-engineer", "password": f"of-the-{name}-engineer", "project_name": name}
    project = admin.identity.create_project(name=name, domain_id="default")
    user = admin.identity.create_user(name=login["username"], password=login["password"], domain_id="default")
    admin.identity.assign_project_role_to_user(project, user, admin.identity.find_role("admin"))
    entry = admin_entry()
    return entry | {"auth": entry["auth"] | login}


def tiny_image(sdk, name, **more):
    more = {"visibility": "private"} | more
    return sdk.image.create_image(name, data=bytes(1024), disk_format="raw", allow_duplicates=True, **more)


def resources(admin):
    """Of every project, with what a change to one would alter."""
    compute, network = admin.compute, admin.network
    return {
        "servers": sorted((it.name, it.id, it.status) for it in compute.servers(all_projects=True)),
        "flavors": sorted((it.name, it.id, it.extra_specs) for it in compute.flavors(is_public="None")),
        "server_groups": sorted(it.name for it in compute.server_groups(all_projects=True)),
        "aggregates": sorted((it.name, it.hosts, it.metadata) for it in compute.aggregates()),
        "images": sorted((it.name, it.id, it.tags, it.visibility) for it in admin.image.images(visibility="all")),
        **{
            kind: sorted((it.name, it.id, it.revision_number) for it in getattr(network, kind)())
            for kind in ("networks", "subnets", "ports")
        },
    }


def configuration(host):
    """Its files, packages and processes, and the switch's database but for what it counts."""
    return on(
        host,
        "find /etc /usr /opt /root /srv /var/lib/dpkg /var/lib/vcpe /var/cache/vcpe /run/vcpe -type f "
        "! -path '/etc/libvirt/qemu/*' ! -path '/root/.ansible/*' ! -name '*.pyc' -printf '%p %C@\\n' 2>&1 | sort\n"
        "systemctl show -p Id -p MainPID ovs-vswitchd libvirtd nova-compute neutron-openvswitch-agent\n"
        "ovs-vsctl get Open_vSwitch . other_config; ovs-vsctl --columns=name,type,options list Interface | sort\n"
        "grep -r . /proc/sys/net/ipv4/conf/lan /proc/sys/net/ipv4/conf/wan; cat /proc/sys/vm/nr_hugepages",
    ).splitlines()
