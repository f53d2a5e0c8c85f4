"""Each router's OpenFlow rules: IP routes that stay, and a scenario's labels."""

import ipaddress
from collections.abc import Iterator

from vcpe.spec.wan.graph import Flow, Network, Path, Scenario
from vcpe.spec.wan.routing import next_hops
from vcpe.wan import layout
from vcpe.wan.layout import GATEWAY_MAC, host_port, link_port

SCENARIO_COOKIE = "cookie=1"
_FIRST_UNUSED = ipaddress.ip_address("198.19.0.0")
_ANSWER_ARP = (
    f"move:eth_src->eth_dst,set_field:{GATEWAY_MAC}->eth_src,set_field:2->arp_op,move:arp_sha->arp_tha,"
    f"set_field:{GATEWAY_MAC}->arp_sha,push:arp_tpa,move:arp_spa->arp_tpa,pop:arp_spa,in_port"
)


def _address_to(network: Network, host: str) -> str:
    return f"set_field:{layout.mac(network, host)}->eth_dst"


def _host_rules(network: Network, router: str) -> list[str]:
    rules = []
    for host, attached in network.hosts.items():
        match = f"priority=32,ip,nw_dst={layout.address(network, host)}"
        if attached == router:
            port = host_port(network, host)[1]
            asked = layout.HOSTS_PREFIX if host == network.vcpe else layout.GATEWAY
            rules.append(f"arp,in_port={port},arp_op=1,arp_tpa={asked},actions={_ANSWER_ARP}")
            rules.append(f"{match},actions=dec_ttl,{_address_to(network, host)},output:{port}")
        elif towards := next_hops(network, attached).get(router):
            rules.append(f"{match},actions=dec_ttl,output:{link_port(network, (router, towards))[1]}")
    return rules


def standing_rules(network: Network, router: str) -> list[str]:
    rules = _host_rules(network, router)
    # Of three lengths, since the switch looks each length up by itself. No frame takes these.
    for index in range(network.routes):
        length = 30 + index % 3
        rules.append(f"priority={length},ip,nw_dst={_FIRST_UNUSED + 4 * index}/{length},actions=drop")
    return rules


def _onward(network: Network, scenario: Scenario, path: Path, router: str) -> list[str]:
    """One copy for each branch."""
    return [
        f"set_field:{scenario.label(path, hop)}->mpls_label,output:{link_port(network, hop)[1]}"
        for hop in path.hops
        if hop[0] == router
    ]


def _push(network: Network, scenario: Scenario, flow: Flow, path: Path) -> str:
    ends = f"nw_src={layout.address(network, flow.source)},nw_dst={layout.destination(network, scenario, flow)}"
    port = f",tp_dst={layout.port_number(scenario, flow)}" * (flow.protocol == "tcp" or flow.fragments == 1)
    actions = ["dec_ttl", "push_mpls:0x8847", f"set_field:{flow.traffic_class}->mpls_tc"]
    actions += _onward(network, scenario, path, path.head)
    return f"{flow.protocol},{ends}{port},actions={','.join(actions)}"


def _switch(network: Network, scenario: Scenario, path: Path, router: str) -> Iterator[str]:
    """A label tells nothing of the host, so the last router pops it and then looks at the IP address."""
    flows = [flow for flow in scenario.flows if flow.path == path.name]
    ends_here = any(network.hosts[host] == router for flow in flows for host in flow.receivers)
    actions = ["dec_mpls_ttl", *_onward(network, scenario, path, router)]
    actions += ["pop_mpls:0x0800", "goto_table:1"] * ends_here
    for hop in (hop for hop in path.hops if hop[1] == router):
        # A cached swap would write its first packet's traffic class into all others, unless the rule matches on it.
        for traffic_class in sorted({flow.traffic_class for flow in flows}):
            match = f"mpls,mpls_label={scenario.label(path, hop)},mpls_tc={traffic_class},mpls_bos=1"
            yield f"{match},actions={','.join(actions)}"


def _deliver(network: Network, scenario: Scenario, flow: Flow, router: str) -> Iterator[str]:
    if here := [host for host in flow.receivers if network.hosts[host] == router]:
        actions = [_address_to(network, here[0])] * (not flow.multicast)
        actions += [f"output:{host_port(network, host)[1]}" for host in here]
        yield f"table=1,ip,nw_dst={layout.destination(network, scenario, flow)},actions={','.join(actions)}"


def scenario_rules(network: Network, scenario: Scenario, router: str) -> list[str]:
    rules = [rule for path in scenario.paths for rule in _switch(network, scenario, path, router)]
    for flow in scenario.flows:
        if path := scenario.path_of(flow):
            rules += [_push(network, scenario, flow, path)] if path.head == router else []
            rules += _deliver(network, scenario, flow, router)
    return [f"{SCENARIO_COOKIE},priority=1000,{rule}" for rule in dict.fromkeys(rules)]


def rule_count(network: Network, scenario: Scenario, router: str) -> int:
    """Without writing out the further routes, of which there may be thousands."""
    return len(_host_rules(network, router)) + network.routes + len(scenario_rules(network, scenario, router))
