"""A node's servers as the cloud's API tells of them."""

import re
from typing import Any

from novaclient import client as nova_client
from novaclient import exceptions as nova_errors

from vcpe.addresses import SIDES, port_name
from vcpe.records.audit import PortView, ServerView
from vcpe.runtimes.openstack import owned
from vcpe.runtimes.openstack.api import FAILURES, Cloud, cause

_CONSOLE_LINES, _LOG_LINES = 8, 2000
# Our guests' agent shares the console.
_AGENT_ANSWER = re.compile(r"^([0-9a-f]{8}) begin\s.*?^\1 end\s", re.MULTILINE | re.DOTALL)


def view(cloud: Cloud) -> list[ServerView]:
    ports = {(port.device_id, port.name): port for port in owned.in_neutron(cloud, "ports")}
    return [_server(cloud, server, ports) for server in owned.servers(cloud)]


def _server(cloud: Cloud, server: Any, ports: dict[tuple[str, str], Any]) -> ServerView:
    name, topology = server.metadata[owned.ROUTER_KEY], _topology(cloud, server)
    cells = topology.get("nodes") or []
    return ServerView(
        name=name,
        id=server.id,
        status=server.status,
        host=server.compute_host,
        domain=server.instance_name,
        router=server.metadata[owned.KIND_KEY],
        flavor=server.flavor.original_name,
        vcpus=server.flavor.vcpus,
        extra_specs=server.flavor.extra_specs or {},
        # Nova gives the keys as strings.
        pinning={int(vcpu): cpu for cell in cells for vcpu, cpu in (cell.get("cpu_pinning") or {}).items()},
        numa_nodes=tuple(cell["host_node"] for cell in cells if "host_node" in cell),
        page_kb=topology.get("pagesize_kb"),
        ports=tuple(
            PortView(
                name=port_name(name, side),
                id=port.id,
                status=port.status,
                vif_type=port.binding_vif_type,
                datapath_type=(port.binding_vif_details or {}).get("datapath_type"),
            )
            for side in SIDES
            if (port := ports.get((server.id, f"{cloud.tag}-{port_name(name, side)}")))
        ),
    )


def _topology(cloud: Cloud, server: Any) -> dict[str, Any]:
    """openstacksdk lacks this call."""
    endpoint = cloud.sdk.compute.get_endpoint()
    try:
        return dict(
            nova_client.Client("2.78", session=cloud.sdk.session, endpoint_override=endpoint).servers.topology(
                server.id
            )
        )
    except (nova_errors.ClientException, *FAILURES) as error:
        raise cloud.error(f"cannot read the topology of {server.name}: {cause(error)}.") from None


def consoles(cloud: Cloud) -> str:
    lines = []
    for server in owned.servers(cloud):
        try:
            output = cloud.sdk.compute.get_server_console_output(server, length=_LOG_LINES)["output"] or ""
        except FAILURES:  # an empty log is a 404
            output = ""
        shown = ["".join(filter(str.isprintable, line)).strip() for line in _AGENT_ANSWER.sub("", output).splitlines()]
        tail = [f"  {line[:200]}" for line in shown if line][-_CONSOLE_LINES:]
        subject = f"{server.metadata[owned.ROUTER_KEY]} is {server.status}, and its console"
        lines += [f"{subject} {'ends:' if tail else 'is empty.'}", *tail]
    return "\n".join(lines)
