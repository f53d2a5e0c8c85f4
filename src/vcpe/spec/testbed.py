"""Whether an inventory's hosts make a lab together, and which node serves which profile."""

import re
from collections.abc import Sequence

from vcpe.addresses import port_key
from vcpe.errors import InputError
from vcpe.spec import cloud_vars
from vcpe.spec.host_vars import HostVars
from vcpe.spec.plan import Block
from vcpe.spec.profiles import Profile
from vcpe.spec.topology import Topology
from vcpe.text import listed

_CLOUD_ONLY = ("cloud", "ssh", "networks", "router")
_OWN_PORT = "Each cable needs a port of its own."


def check_agreement(hosts: Sequence[HostVars]) -> None:
    """What is set must not contradict itself."""
    nodes, testers = [host for host in hosts if host.is_node], [host for host in hosts if host.is_tester]
    if len(testers) > 1:
        raise InputError(f"The group tester holds {listed(host.name for host in testers)}. Keep one.")
    for host in (it for it in hosts if nodes and it.tester_ports not in (None, *(node.tester_ports for node in nodes))):
        raise InputError(f"{host.name}: lab_tester_ports belongs to the node at the cables' far end. Move it there.")
    for node in nodes:
        _check_runtime(node, nodes)
    _check_cables(nodes)
    _check_floor(nodes, testers)


def check_testbed(hosts: Sequence[HostVars]) -> None:
    """And nothing may be missing."""
    check_agreement(hosts)
    has_tester = any(host.is_tester for host in hosts)
    for host in hosts:
        _check_parts(host, hosts)
    for node in (host for host in hosts if host.is_node):
        if node.on_cloud and not has_tester:
            raise InputError(f"{node.name}: a cloud's images are built on the tester's host. Add the group tester.")
        needed = {"lab_ports": node.ports or node.is_foreign, "lab_tester_ports": node.tester_ports or not has_tester}
        for variable in (name for name, given in needed.items() if not (given or node.is_tester)):
            raise InputError(f"{node.name}: {variable} is not set. Write it as {{lan: eno2, wan: eno3}}.")


def _check_parts(host: HostVars, hosts: Sequence[HostVars]) -> None:
    if any(each.is_container for each in hosts):
        on_own_cloud = host.is_container and host.on_cloud and not host.cloud
        if not (host.local and (on_own_cloud if host.is_node else not host.is_container)):
            raise InputError(
                f"{host.name}: with the group containers, every host needs lab_local: true, and every node must be "
                'in that group and in our own cloud. Start from "vcpe init -i local-openstack".'
            )
    elif host.local and not (len(hosts) == 1 and host.is_node and host.is_tester and not host.on_cloud):
        raise InputError(
            f"{host.name}: lab_local needs the groups compute and tester to hold this host alone, and routers in "
            'namespaces or in qemu. For OpenStack, start from "vcpe init -i local-openstack".'
        )
    elif not host.local and host.is_node and host.is_tester:
        raise InputError(
            f"{host.name}: is in both compute and tester. Give the tester a host of its own, "
            "or set lab_local: true for a lab in this host's namespaces."
        )


def _check_runtime(node: HostVars, nodes: Sequence[HostVars]) -> None:
    if not node.on_cloud:
        for name in (name for name in _CLOUD_ONLY if getattr(node, name) != HostVars.model_fields[name].default):
            raise InputError(f"{node.name}: lab_{name} is for routers on OpenStack. Set lab_runtime: openstack.")
        return
    if not (node.ssh or node.cloud):
        raise InputError(f"{node.name}: a node of our own cloud is built over SSH. Set lab_cloud, or lab_ssh: true.")
    if not re.fullmatch(cloud_vars.NAME, node.cloud_host):
        raise InputError(f'{node.name}: "{node.cloud_host}" is no name for a host in Nova. Set lab_cloud_host.')
    if sum(other.on_cloud and (other.cloud, other.cloud_host) == (node.cloud, node.cloud_host) for other in nodes) > 1:
        raise InputError(f'{node.name}: another node has lab_cloud_host "{node.cloud_host}" too. Give each its own.')


def _check_cables(nodes: Sequence[HostVars]) -> None:
    for node in (node for node in nodes if node.ports and port_key(node.ports.lan) == port_key(node.ports.wan)):
        raise InputError(f"{node.name}: lab_ports names {node.ports and node.ports.lan} twice. {_OWN_PORT}")
    # Through a switch, one port of the tester reaches several nodes, each on a VLAN of its own.
    ends = [
        (port_key(name), edge.vlan if (edge := getattr(node.networks, side)).tagged else None)
        for node in nodes
        if node.tester_ports
        for side, name in node.tester_ports.by_side().items()
    ]
    for name, _ in (end for end in ends if ends.count(end) > 1):
        raise InputError(f"lab_tester_ports names {name} twice. {_OWN_PORT}")


def _check_floor(nodes: Sequence[HostVars], testers: Sequence[HostVars]) -> None:
    for node in (it for it in nodes if testers and it.floor_ports not in (None, testers[0].floor_ports)):
        raise InputError(f"{node.name}: lab_floor_ports belongs to the tester's host. Move it there.")
    taken = [port_key(name) for it in nodes if it.tester_ports for name in it.tester_ports.by_side().values()]
    for tester, floor in ((it, it.floor_ports) for it in testers if it.floor_ports):
        if tester.local:
            raise InputError(f"{tester.name}: a local lab has no cables. Remove lab_floor_ports.")
        for name, other in ((floor.lan, floor.wan), (floor.wan, floor.lan)):
            if port_key(name) in (*taken, port_key(other)):
                raise InputError(f"{tester.name}: lab_floor_ports names {name}, which has another cable. {_OWN_PORT}")


def node_for(profile: Profile, hosts: Sequence[HostVars]) -> HostVars:
    """The node whose lab_profile is this one, or its base, or else the only one."""
    nodes = [host for host in hosts if host.is_node]
    if not nodes or not any(host.is_tester for host in hosts):
        raise InputError("A campaign needs a host in each of the groups compute and tester.")
    name = profile.varies or profile.family or profile.name
    named = [node for node in nodes if node.profile.name.lower() == name.lower()]
    found = named or [node for node in nodes if node.profile.base == profile.base] or nodes
    if len(found) > 1:
        raise InputError(
            f'"{profile.name}" could run on {listed(node.name for node in found)}. '
            f"Give exactly one of them lab_profile: {{name: {profile.family or profile.name}, base: {profile.base}}}."
        )
    if found[0].profile.as_found and not profile.as_found:
        raise InputError(
            f'{found[0].name}: is to be left as found, so it cannot take "{profile.name}". '
            "Change its lab_profile, or the campaign."
        )
    return found[0]


Step = tuple[Profile, Topology]


def own_steps(host_vars: HostVars, hosts: Sequence[HostVars], blocks: Sequence[Block] | None) -> list[Step]:
    """What a host goes through in a campaign, or else what its inventory asks for."""
    if blocks is None or not host_vars.is_node:
        return [(host_vars.profile, host_vars.topology)]
    return [(block.profile, block.topology) for block in blocks if node_for(block.profile, hosts) == host_vars]
