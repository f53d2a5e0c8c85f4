"""The names, numbers and addresses that a WAN's parts have in the lab.

The hosts share the subnet on the vCPE's WAN side, so that it needs no route to them: their routers answer its ARP.
"""

from vcpe import addresses
from vcpe.spec.wan.graph import Flow, Hop, Network, Scenario

NAMESPACE = "vcpe-wan"
GATEWAY, GATEWAY_MAC = "198.18.1.254", "02:00:c6:12:01:fe"
HOSTS_PREFIX = "198.18.1.16/28"
FIRST_UDP_PORT, FIRST_TCP_PORT = 49184, 5201  # the first is the tester's


def _host_number(network: Network, host: str) -> int:
    return list(network.hosts).index(host)


def bridge(network: Network, router: str) -> str:
    return f"router{network.routers.index(router)}"


def host_port(network: Network, host: str) -> tuple[str, int]:
    """On its router: a name, and an OpenFlow number."""
    return f"host{_host_number(network, host)}", 1 + _host_number(network, host)


def cable(network: Network, host: str) -> str:
    """The veth that leads there, at both its ends."""
    return f"cable{_host_number(network, host)}"


def link_port(network: Network, hop: Hop) -> tuple[str, int]:
    """The one that the hop's first router sends on."""
    link = network.hops[hop]
    return f"link{network.links.index(link)}{'a' if hop == link.ends else 'b'}", 100 + network.links.index(link)


def queue_device(network: Network, hop: Hop) -> str:
    """A hop is shaped on the way into its second router."""
    return link_port(network, (hop[1], hop[0]))[0]


def host_namespace(network: Network, host: str) -> str:
    return f"{NAMESPACE}-{_host_number(network, host)}"


def address(network: Network, host: str) -> str:
    return addresses.endpoints(1)[0].address if host == network.vcpe else f"198.18.1.{16 + _host_number(network, host)}"


def mac(network: Network, host: str) -> str:
    """What its router sends to."""
    if host == network.vcpe:
        return addresses.routers(1)[0].interfaces[1].mac
    return f"02:00:c6:12:01:{16 + _host_number(network, host):02x}"


def port_number(scenario: Scenario, flow: Flow) -> int:
    like = [each for each in scenario.flows if each.protocol == flow.protocol]
    return (FIRST_UDP_PORT if flow.protocol == "udp" else FIRST_TCP_PORT) + like.index(flow)


def destination(network: Network, scenario: Scenario, flow: Flow) -> str:
    return f"239.0.0.{1 + scenario.flows.index(flow)}" if flow.multicast else address(network, flow.receivers[0])
