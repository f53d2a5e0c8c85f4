"""Reading a campaign file's flows, and checking that each can reach its receivers."""

from collections.abc import Mapping, Sequence

from vcpe.spec import values
from vcpe.spec.document import Keys, Node, setting
from vcpe.spec.wan.graph import Flow, Network, Path, TrafficClass
from vcpe.spec.wan.names import AUTO, bits_per_second, milliseconds, name, optional, payload_bytes, reference
from vcpe.spec.wan.routing import ip_route

_COMMON = ("from", "to", "protocol", "class", "path")
_OWN = {"udp": ("rate", "payload", "multicast", "priority", "max_delay"), "tcp": ("mss", "congestion")}
_REQUIRED = {"udp": ("rate", "payload"), "tcp": ("mss",)}


def read_flow(node: Node, network: Network, classes: Sequence[TrafficClass], paths: Mapping[str, Path]) -> Flow:
    every = node.mapping((*_COMMON, *_OWN["udp"], *_OWN["tcp"]))
    protocol = setting(every, "protocol", values.one_of({word: word for word in _OWN}), "udp")
    keys = node.mapping((*_COMMON, *_OWN[protocol]), ("from", "to", *_REQUIRED[protocol]))
    host, by_name = reference("host", network.hosts), {each.name: each for each in classes}
    receivers = tuple(dict.fromkeys(item.parsed(host) for item in keys["to"].items()))
    multicast = setting(keys, "multicast", values.boolean, len(receivers) > 1)
    if len(receivers) > 1 and not multicast:
        raise keys["multicast"].error("cannot be off with several receivers. Give each of them a flow of its own.")
    own_class = by_name.get(optional(keys, "class", reference("class", by_name)) or "")
    flow = Flow.model_validate(
        {
            **{"name": node.key, "protocol": protocol, "source": keys["from"].parsed(host), "receivers": receivers},
            "multicast": multicast,
            **_load(keys, protocol),
            **(own_class.model_dump(include={"dscp", "traffic_class"}) if own_class else {}),
            "path": optional(keys, "path", reference("path", [*paths, AUTO])),
            "priority": optional(keys, "priority", values.integer(0, 7)) or 0,
            "max_delay_ms": optional(keys, "max_delay", milliseconds),
        }
    )
    if problem := _problem(flow, network) or _unreachable(flow, network, paths.get(flow.path or "")):
        raise node.error(problem)
    return flow


def _load(keys: Keys, protocol: str) -> dict[str, object]:
    if protocol == "tcp":
        mss = keys["mss"].parsed(payload_bytes(88, 1460))
        return {"payload": mss, "congestion": setting(keys, "congestion", name, "reno")}
    return {"payload": keys["payload"].parsed(payload_bytes(18, 8972)), "bps": keys["rate"].parsed(bits_per_second)}


def _problem(flow: Flow, network: Network) -> str | None:
    is_plain_udp = flow.protocol == "udp" and not flow.multicast
    if flow.source in flow.receivers:
        return f"goes from {flow.source} to itself. Choose another receiver."
    if flow.multicast and (flow.protocol == "tcp" or flow.path in (None, AUTO)):
        return "is multicast, which takes UDP and a path whose branches reach its receivers. Give it those."
    if flow.path == AUTO and not (is_plain_udp and network.hosts[flow.source] != network.hosts[flow.receivers[0]]):
        return "can be placed only as UDP between hosts on two routers. Give it a path, or none."
    if flow.path != AUTO and (flow.priority or flow.max_delay_ms is not None):
        return 'has a priority or a max_delay, which only a placement heeds. Add "path: auto".'
    if network.vcpe in (flow.source, *flow.receivers) and not is_plain_udp:
        return f"crosses the vCPE of {network.vcpe}, which carries only UDP to one receiver. Use another host."
    return None


def _unreachable(flow: Flow, network: Network, path: Path | None) -> str | None:
    first = network.hosts[flow.source]
    for receiver in flow.receivers:
        last = network.hosts[receiver]
        if not (route := ip_route(network, first, last)):
            return f"cannot reach {receiver}: no links lead from {first} to {last}. Add one."
        if path and path.head not in ([first] if flow.multicast else route):
            return f"never comes to {path.head}, where {path.name} begins. Begin that at {first}."
        if path and last not in ([far for _, far in path.hops] if flow.multicast else [it[-1] for it in path.branches]):
            return f"takes {path.name}, which does not end at {last}, the router of {receiver}. Fix its via."
    if path and len(path.branches) > 1 and not flow.multicast:
        return f'takes {path.name}, which is a tree. Add "multicast: true", or give it a path without branches.'
    return None
