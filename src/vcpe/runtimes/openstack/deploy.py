"""Creating a chain's networks, ports and servers. A chain that fails is removed."""

import base64
import contextlib
import ipaddress
import lzma
from typing import Any

from vcpe import addresses
from vcpe.addresses import port_name
from vcpe.errors import VcpeError
from vcpe.model import fingerprint
from vcpe.runtimes.openstack import lookup, owned, readiness
from vcpe.runtimes.openstack.api import FAILURES, Cloud
from vcpe.runtimes.openstack.chain_plan import USER_DATA_BYTES, ChainPlan, Server
from vcpe.runtimes.openstack.stock import Stock

_BUILD_TIMEOUT_S = 900
_FAULT_TIMEOUT_S = 20
_PARTS = ("inventories", "usages")  # of a resource provider


def deploy(cloud: Cloud, plan: ChainPlan, stock: Stock) -> None:
    """A creation that met an outage is never sent again alone. The chain is removed by its marks, and begun anew."""
    cloud.despite_outages(lambda: _build(cloud, plan, stock))


def _build(cloud: Cloud, plan: ChainPlan, stock: Stock) -> None:
    owned.remove_chain(cloud)
    try:
        networks = [_network(cloud, plan, index) for index in range(len(plan.segments))]
        for server in plan.servers:
            ports = [_port(cloud, plan, server, each, networks) for each in server.interfaces]
            _boot(cloud, plan, stock, server, ports)
        cloud.wait(lambda: _built(cloud), _BUILD_TIMEOUT_S, "Nova to build the servers")
        # Under OVN no agent tells the datapath beforehand.
        if any(port.binding_vif_type == "vhostuser" for port in owned.in_neutron(cloud, "ports")):
            lookup.require_hugepages(cloud, plan)
    except VcpeError:
        # Teardown would meet the same trouble, and tell of it.
        with contextlib.suppress(VcpeError):
            owned.remove_chain(cloud)
        raise


def _network(cloud: Cloud, plan: ChainPlan, index: int) -> Any:
    segment, cidr = plan.segments[index], addresses.network(index % (len(plan.topology.functions) + 1))
    if segment.existing:
        return lookup.network(cloud, segment.existing)
    neutron, marks = cloud.sdk.network, {"name": f"{cloud.tag}-{index}", "description": cloud.tag}
    provider: dict[str, object] = {}
    if segment.physnet:
        provider = {"provider_network_type": "flat", "provider_physical_network": segment.physnet}
    if segment.vlan:
        provider |= {"provider_network_type": "vlan", "provider_segmentation_id": segment.vlan}
    with cloud.doing(f"create the network {marks['name']}" + f" on {segment.physnet}" * bool(segment.physnet)):
        network = neutron.create_network(**marks, **provider)
        neutron.set_tags(network, [cloud.tag])
        subnet = {"cidr": cidr, "ip_version": 4, "gateway_ip": None, "is_dhcp_enabled": False}
        neutron.set_tags(neutron.create_subnet(**marks, **subnet, network_id=network.id), [cloud.tag])
    return network


def _port(cloud: Cloud, plan: ChainPlan, server: Server, interface: addresses.Interface, networks: list[Any]) -> Any:
    """Port security would drop every frame that a router forwards. A network that exists gives any address."""
    name, index = f"{cloud.tag}-{port_name(server.name, interface.side)}", plan.segment_index(server, interface)
    address = {"fixed_ips": [{"ip_address": str(ipaddress.ip_interface(interface.address).ip)}]}
    with cloud.doing(f"create the port {name}"):
        port = cloud.sdk.network.create_port(
            name=name,
            description=cloud.tag,
            network_id=networks[index].id,
            mac_address=interface.mac,
            is_port_security_enabled=False,
            security_group_ids=[],
            **({} if plan.segments[index].existing else address),
        )
        cloud.sdk.network.set_tags(port, [cloud.tag])
    return port


def _packed(user_data: bytes) -> bytes:
    """Only that of our own guests can be so long. BusyBox checks no other sum."""
    return user_data if len(user_data) <= USER_DATA_BYTES else lzma.compress(user_data, check=lzma.CHECK_CRC32)


def _boot(cloud: Cloud, plan: ChainPlan, stock: Stock, server: Server, ports: list[Any]) -> None:
    name = f"{cloud.tag}-{server.name}"
    with cloud.doing(f"create the server {name}"):
        flavor = cloud.sdk.compute.get_flavor(stock.flavor_ids[server.flavor.name])
        # Without one, Nova looks for the host in its default zone alone.
        zone = readiness.compute_service(cloud, cloud.node.cloud_host).availability_zone
        cloud.sdk.compute.create_server(
            name=name,
            image_id=stock.image_ids[server.image.name],
            flavor_id=flavor.id,
            networks=[{"port": port.id} for port in ports],
            host=cloud.node.cloud_host,
            availability_zone=zone,
            config_drive=True,
            user_data=base64.b64encode(_packed(server.user_data.encode())).decode(),
            tags=[cloud.tag],
            metadata={owned.ROUTER_KEY: server.name, owned.KIND_KEY: server.router, owned.PLAN_KEY: fingerprint(plan)},
        )
    # One at a time: the scheduler could promise two servers the same CPUs, and Nova retries on no named host.
    if "hw:cpu_policy" in flavor.extra_specs or "hw:mem_page_size" in flavor.extra_specs:
        cloud.wait(lambda: _claimed(cloud), _BUILD_TIMEOUT_S, f"Nova to place {name}")


def _fault(cloud: Cloud, server: Any) -> str:
    """Nova records it a moment after the status."""
    with contextlib.suppress(VcpeError, *FAILURES):
        fault = cloud.wait(lambda: cloud.sdk.compute.get_server(server.id).fault, _FAULT_TIMEOUT_S, "the cause")
        return " ".join(fault["message"].split()).rstrip(".")
    return "Nova gives no cause"


def _watched(cloud: Cloud) -> list[Any]:
    servers = owned.servers(cloud)
    for server in (server for server in servers if server.status == "ERROR"):
        fault = _fault(cloud, server)
        raise cloud.error(
            f"Nova cannot build {server.name}: {fault}.{_shortage(cloud, server) * ('valid host' in fault)}"
        )
    return servers


def _claimed(cloud: Cloud) -> bool:
    return all(server.compute_host or server.status != "BUILD" for server in _watched(cloud))


def _built(cloud: Cloud) -> bool:
    return all(server.status != "BUILD" for server in _watched(cloud))


def _shortage(cloud: Cloud, server: Any) -> str:
    """Nova keeps the reason to its scheduler's log. The two sides of the sum usually tell it."""
    flavor, host = server.flavor, cloud.node.cloud_host
    specs = [f"{key}={value}" for key, value in (flavor.extra_specs or {}).items() if key.startswith("hw:")]
    asked = ", ".join([f"{flavor.vcpus} vCPUs", f"{flavor.ram} MB", f"{flavor.disk} GB", *specs])
    text = f" Its flavor asks for {asked}."
    with contextlib.suppress(*FAILURES, KeyError):
        if (node := readiness.hypervisor(cloud)) is None:
            return text
        stock, used = (cloud.sdk.placement.get(f"/resource_providers/{node.id}/{part}").json()[part] for part in _PARTS)
        free = {
            kind: min(it["max_unit"], int((it["total"] - it["reserved"]) * it["allocation_ratio"]) - used[kind])
            for kind, it in stock.items()
        }
        text += (
            f" {host} can give one server {free.get('PCPU', 0)} dedicated or {free.get('VCPU', 0)} shared CPUs, "
            f"{free['MEMORY_MB']} MB and {free.get('DISK_GB', 0)} GB. If that is enough, look at its hugepages, its "
            "NUMA nodes and its aggregates."
        )
    return text
