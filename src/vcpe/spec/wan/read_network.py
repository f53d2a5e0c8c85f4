"""Reading a campaign file's network, classes and paths."""

import itertools

from vcpe.spec import values
from vcpe.spec.document import Node, setting
from vcpe.spec.wan.graph import Link, Network, Path, TrafficClass
from vcpe.spec.wan.names import AUTO, bits_per_second, members, milliseconds, name, optional, reference

ROUTERS_MAX, LINKS_MAX, HOSTS_MAX, PATHS_MAX, ROUTES_MAX = 32, 64, 16, 32, 16_000
QUEUE_MAX = 100_000
_queue = values.integer(1, QUEUE_MAX)


def read_network(node: Node) -> Network:
    keys = node.mapping(("routers", "hosts", "links", "routes", "flow_cache", "vcpe"), ("routers", "hosts", "links"))
    routers = tuple(dict.fromkeys(item.parsed(name) for item in keys["routers"].items()))
    if len(routers) > ROUTERS_MAX or len(keys["links"].items()) > LINKS_MAX:
        raise node.error(f"may have {ROUTERS_MAX} routers and {LINKS_MAX} links. Remove some.")
    hosts = {key: it.parsed(reference("router", routers)) for key, it in members(keys["hosts"], HOSTS_MAX).items()}
    links: dict[frozenset[str], Link] = {}
    for item in keys["links"].items():
        own = item.mapping(("ends", "rate", "queue", "delay"), ("ends", "rate"))
        ends = [end.parsed(reference("router", routers)) for end in own["ends"].items()]
        if len(ends) != 2 or ends[0] == ends[1] or frozenset(ends) in links:
            raise own["ends"].error("must be two routers that no other link joins. Put a router into a parallel one.")
        links[frozenset(ends)] = Link(
            ends=(ends[0], ends[1]),
            bps=own["rate"].parsed(bits_per_second),
            queue=setting(own, "queue", _queue, 100),
            delay_ms=optional(own, "delay", milliseconds) or 0,
        )
    return Network(
        routers=routers,
        hosts=hosts,
        links=tuple(links.values()),
        routes=optional(keys, "routes", values.integer(0, ROUTES_MAX)) or 0,
        flow_cache=setting(keys, "flow_cache", values.boolean, True),
        vcpe=optional(keys, "vcpe", reference("host", hosts)),
    )


def read_classes(node: Node | None) -> tuple[TrafficClass, ...]:
    classes: list[TrafficClass] = []
    for key, item in members(node, 8).items():
        required = ("dscp", "traffic_class", "share")
        own = item.mapping((*required, "priority", "borrow", "queue"), required)
        found = TrafficClass(
            name=key,
            dscp=own["dscp"].parsed(values.integer(0, 63)),
            traffic_class=own["traffic_class"].parsed(values.integer(0, 7)),
            share=own["share"].parsed(values.share(1, 100)),
            priority=setting(own, "priority", values.integer(0, 7), 4),
            borrow=setting(own, "borrow", values.boolean, True),
            queue=optional(own, "queue", _queue),
        )
        for other in (it for it in classes if found.dscp == it.dscp or found.traffic_class == it.traffic_class):
            raise item.error(f"has the DSCP or the traffic class of {other.name}. Give each class its own.")
        classes.append(found)
        if sum(each.share for each in classes) > 1 + 1e-9:
            raise own["share"].error(f"of {key} brings the classes over 100 %. Lower one.")
    return tuple(classes)


def read_paths(node: Node | None, network: Network) -> dict[str, Path]:
    return {key: _path(key, item, network) for key, item in members(node, PATHS_MAX).items()}


def _path(key: str, node: Node, network: Network) -> Path:
    if key == AUTO:
        raise node.error("is the word that asks for a placement. Give the path another name.")
    own = node.mapping(("via", "reserve", "borrow"), ["via"])
    items = own["via"].items()
    lists = items if all(isinstance(item.value, list) for item in items) else [own["via"]]
    branches = tuple(tuple(it.parsed(reference("router", network.routers)) for it in each.items()) for each in lists)
    parents: dict[str, str] = {}
    for branch, place in zip(branches, lists, strict=True):
        if len(branch) < 2 or branch[0] != branches[0][0]:
            raise place.error(f"of {key} needs two routers or more in each branch, and one first router. Fix it.")
        for near, far in itertools.pairwise(branch):
            if (near, far) not in network.hops:
                raise place.error(f"of {key} is broken: no link joins {near} to {far}. Add one, or go another way.")
            if far == branch[0] or parents.setdefault(far, near) != near:
                raise place.error(f"of {key} reaches {far} twice. Keep one way to it.")
    return Path(
        name=key,
        branches=branches,
        reserve_bps=optional(own, "reserve", bits_per_second),
        borrow=setting(own, "borrow", values.boolean, False),
    )
