"""Reading a campaign file's flows, and checking that each can reach its receivers."""

from vcpe.spec import values
from vcpe.spec.options import Option, Section, none_required, section, several
from vcpe.spec.wan.graph import Flow, Network, Path
from vcpe.spec.wan.names import AUTO, BPS, MILLISECONDS, NAME, by_name, or_off, payload_bytes, reference
from vcpe.spec.wan.routing import ip_route

_FLOWS_MAX = 32
_HOST = reference("host", lambda keys: keys["network"].hosts)
_PATH = reference("path", lambda keys: [*(keys["paths"] or ()), AUTO])
_BY_PROTOCOL = {
    "udp": {
        "rate": Option(BPS, "For UDP: the bits of payload a second.", field="bps", required=True),
        "payload": Option(
            payload_bytes(18, 8972),
            "For UDP: 18 to 8,972 bytes in a datagram. Above 1,472 it goes as IP fragments.",
            required=True,
        ),
        "multicast": Option(values.BOOLEAN, "For UDP: send to a group even if there is one receiver. Default: false."),
        "priority": Option(
            or_off(values.integer(0, 7), offered=False), "Its priority in a placement, where 0 comes first."
        ),
        "max_delay": Option(or_off(MILLISECONDS), "The most delay that a placement may give it.", field="max_delay_ms"),
    },
    "tcp": {
        "mss": Option(
            payload_bytes(88, 1460),
            "For TCP: the segment size, from 88 to 1,460 bytes.",
            field="payload",
            required=True,
        ),
        "congestion": Option(NAME, "For TCP: the congestion control.", "reno"),
    },
}
_COMMON = {
    "from": Option(_HOST, "The host that sends.", field="source", required=True),
    "to": Option(
        several(_HOST),
        "The hosts that receive. Several make a multicast group, and there may be 16 UDP receivers in all.",
        field="receivers",
        required=True,
    ),
    "protocol": Option(
        values.words(*_BY_PROTOCOL),
        "UDP needs rate and payload. TCP is an iperf3 transfer, and needs mss and whole seconds.",
        "udp",
    ),
    "class": Option(or_off(reference("class", lambda keys: keys["classes"])), "One of the classes."),
    "path": Option(
        or_off(_PATH),
        "One of the paths, or auto for a placement. With none it goes by IP along the least cost, where a "
        "link's cost is the inverse of its rate.",
    ),
}


def _flow(every: Section) -> Flow:
    keys = Section(every.node, _COMMON | _BY_PROTOCOL[every["protocol"]], every.outer)
    if len(keys["to"]) > 1 and every["multicast"] is False:
        raise keys.error("multicast", "cannot be off with several receivers. Give each of them a flow of its own.")
    marks = keys["classes"][keys["class"]].model_dump(include={"dscp", "traffic_class"}) if keys["class"] else {}
    flow = keys.build(Flow, name=keys.node.key, multicast=every["multicast"] or len(keys["to"]) > 1, **marks)
    path = (keys["paths"] or {}).get(flow.path)
    if problem := _problem(flow, keys["network"]) or _unreachable(flow, keys["network"], path):
        raise keys.node.error(problem)
    return flow


FLOWS = by_name(section(none_required(_COMMON | _BY_PROTOCOL["udp"] | _BY_PROTOCOL["tcp"])).then(_flow), _FLOWS_MAX)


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
