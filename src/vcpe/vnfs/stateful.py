"""The firewall and the NAT. Both keep a table of flows, and their two implementations give the same verdicts."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import ip_address, ip_interface
from pathlib import PurePosixPath

from vcpe.addresses import Addressing
from vcpe.host.shell import words
from vcpe.records.node_view import Counters
from vcpe.spec.functions import Firewall, Nat, Stateful
from vcpe.vnfs import router
from vcpe.vnfs.base import Vnf

CONNTRACK_MAX = PurePosixPath("/proc/sys/net/netfilter/nf_conntrack_max")
_FIRST_DENIED = {4: ip_address("198.19.0.0"), 6: ip_address("2001:2:0:ffff::")}
_ESTABLISHED_IDLE_S = 7440  # RFC 5382, REQ-5
_IDLE_TIMERS = (
    *("udp_timeout", "udp_timeout_stream", "icmp_timeout", "icmpv6_timeout"),
    *(f"tcp_timeout_{state}" for state in ("syn_sent", "syn_recv", "fin_wait", "close_wait", "last_ack", "time_wait")),
    "tcp_timeout_close",
)
_BYTES_PER_FLOW = 260


@dataclass(frozen=True)
class Denial:
    protocol: str
    network: str
    port: int


def denied_port(own: Addressing) -> int:
    """By the last rule, to every destination. Each firewall of a chain has its own, so each can be shown to work."""
    return 136 + own.interfaces[0].segment


def denials(count: int, own: Addressing) -> list[Denial]:
    """The IP versions take turns. Only the last rule of each can match a frame for the tester."""
    versions = (4, 6) if own.has_ipv6 else (4,)
    rules = []
    for index in range(count):
        version = versions[index % len(versions)]
        if index >= count - len(versions):
            rules.append(Denial("udp", "0.0.0.0/0" if version == 4 else "::/0", denied_port(own)))
        else:
            protocol = "udp" if index // len(versions) % 2 else "tcp"
            rules.append(Denial(protocol, str(ip_interface(_FIRST_DENIED[version] + index)), 1024 + index))
    return rules


def _nft_rule(rule: Denial) -> str:
    family = "ip6" if ":" in rule.network else "ip"
    return f"{family} daddr {rule.network} {rule.protocol} dport {rule.port} counter name denied drop"


def _ruleset(table: Stateful, rules: Sequence[Denial], public_address: str | None) -> str:
    """A frame of an open flow meets no rule of the user's. The first chain runs before Linux would join fragments.

    A namespace cannot size conntrack's table, so a set holds the count. An element goes when its connection has.
    """
    listed = "\n".join(map(_nft_rule, rules))
    snat = f"chain translate {{ type nat hook postrouting priority srcnat; iif lan snat ip to {public_address}; }}"
    return f"""table inet vcpe {{
counter denied {{ }}; counter no_flow {{ }}; counter untrackable {{ }}; counter flow_table_full {{ }}
set flows {{ typeof ct id; size {table.flows}; flags dynamic; }}
chain cannot_track {{
    iif lan fib daddr type local accept
    fib daddr type {{ broadcast, multicast }} accept
    counter name untrackable drop
}}
chain early {{
    type filter hook prerouting priority -450
    ip frag-off & 0x3fff != 0 goto cannot_track
    ip protocol udp accept
    ip protocol != {{ tcp, icmp }} goto cannot_track
    ip6 nexthdr != {{ udp, tcp, icmpv6 }} goto cannot_track
    icmp type {{ source-quench, redirect }} counter name no_flow drop
}}
chain inbound {{
    type filter hook prerouting priority mangle
    iif != wan accept
    ct direction reply accept
    icmp type echo-request fib daddr type local accept
    meta l4proto icmpv6 fib daddr type local accept
    fib daddr type {{ broadcast, multicast }} accept
    counter name no_flow drop
}}
chain outbound {{
    type filter hook forward priority filter
    ct status confirmed accept
    oif != wan accept
    ct state != new counter name no_flow drop
    icmp type != echo-request counter name no_flow drop
    icmpv6 type != echo-request counter name no_flow drop
{listed}
    add @flows {{ ct id ct count 1000 }} accept
    counter name flow_table_full drop
}}
{snat if public_address else ""}
}}"""


def beyond_conntrack(table: Stateful) -> str:
    return (
        f"a Linux function with {table.flows:,} flows would lose those beyond the host's "
        "net.netfilter.nf_conntrack_max. Raise that with sysctl, or give it fewer flows."
    )


def linux_setup(table: Stateful, rules: Sequence[Denial], translates: bool, own: Addressing) -> str:
    public_address = str(ip_interface(own.interfaces[-1].address).ip) if translates else None
    # As in the DPDK program: only a SYN opens, and neither sequence numbers nor a payload's checksum are checked.
    settings = {"tcp_loose": 0, "tcp_be_liberal": 1, "checksum": 0, "tcp_timeout_established": _ESTABLISHED_IDLE_S}
    settings |= dict.fromkeys(_IDLE_TIMERS, table.idle_s)
    lines = [f"nft --file - <<'END'\n{_ruleset(table, rules, public_address)}\nEND"]
    # In case the module was not loaded when the precheck looked.
    refusal = words("echo", beyond_conntrack(table))
    lines += [f"[ $(cat {CONNTRACK_MAX}) -ge {table.flows} ] || {{ {refusal} >&2; exit 1; }}"]
    lines += [f"echo {value} >/proc/sys/net/netfilter/nf_conntrack_{name}" for name, value in settings.items()]
    # Forwarding comes last, or a flow that beat the rules would stay in the table, untranslated or backwards.
    return "\n".join([*lines, router.linux_setup(own)])


def config(table: Stateful, rules: Sequence[Denial] | None, translates: bool, own: Addressing) -> str:
    """`rules` is None where it is no firewall."""
    lines = [f"flows {table.flows} {table.idle_s}", *["nat"] * translates, *["firewall"] * (rules is not None)]
    lines += [words("deny", it.protocol, it.network, it.port) for it in rules or ()]
    return router.config(own) + "".join(f"{line}\n" for line in lines)


def _linux_drops(text: str) -> Counters:
    counters = [it["counter"] for it in json.loads(text)["nftables"] if "counter" in it]
    return {it["name"]: it["packets"] for it in counters}


def _dpdk_mb(table: Stateful, own: Addressing) -> int:
    return router.dpdk_mb(own) + router.whole_pages_mb(table.flows * _BYTES_PER_FLOW * (1 + own.has_ipv6))


_READ_DROPS = "nft --json list counters"

FIREWALL = Vnf[Firewall](
    script=lambda it, own: linux_setup(it, denials(it.rules, own), False, own),
    config=lambda it, own: config(it, denials(it.rules, own), False, own),
    linux_counters=router.linux_counters(_READ_DROPS),
    parse_counters=router.parsers(_linux_drops),
    dpdk_mb=_dpdk_mb,
)
NAT = Vnf[Nat](
    script=lambda it, own: linux_setup(it, (), True, own),
    config=lambda it, own: config(it, None, True, own),
    linux_counters=router.linux_counters(_READ_DROPS),
    parse_counters=router.parsers(_linux_drops),
    dpdk_mb=_dpdk_mb,
)
