"""Reading a campaign file's network, classes and paths."""

import itertools

from vcpe.spec import values
from vcpe.spec.options import Form, Option, Section, listed, section, several
from vcpe.spec.wan.graph import Link, Network, Path, TrafficClass
from vcpe.spec.wan.names import AUTO, BPS, MILLISECONDS, NAME, by_name, changeable, or_off, reference

ROUTERS_MAX, LINKS_MAX, HOSTS_MAX, PATHS_MAX, ROUTES_MAX, QUEUE_MAX = 32, 64, 16, 32, 16_000, 100_000


def _network(keys: Section) -> Network:
    if len(keys["routers"]) > ROUTERS_MAX or len(keys["links"]) > LINKS_MAX:
        raise keys.node.error(f"may have {ROUTERS_MAX} routers and {LINKS_MAX} links. Remove some.")
    links: dict[frozenset[str], Link] = {}
    for link in keys["links"]:
        if len(link["ends"]) != 2 or len(ends := frozenset(link["ends"])) != 2 or ends in links:
            raise link.error("ends", "must be two routers that no other link joins. Put a router into a parallel one.")
        links[ends] = link.build(Link)
    return keys.build(Network, links=tuple(links.values()))


def _classes(sections: dict[str, Section]) -> dict[str, TrafficClass]:
    classes: dict[str, TrafficClass] = {}
    for name, keys in sections.items():
        found = keys.build(TrafficClass, name=name)
        for other in classes.values():
            if found.dscp == other.dscp or found.traffic_class == other.traffic_class:
                raise keys.node.error(f"has the DSCP or the traffic class of {other.name}. Give each class its own.")
        classes[name] = found
        if sum(each.share for each in classes.values()) > 1 + 1e-9:
            raise keys.error("share", f"of {name} brings the classes over 100 %. Lower one.")
    return classes


def _path(keys: Section) -> Path:
    if (name := keys.node.key) == AUTO:
        raise keys.node.error("is the word that asks for a placement. Give the path another name.")
    via = keys.nodes["via"]
    lists = via.items() if all(isinstance(item.value, list) for item in via.items()) else [via]
    branches = tuple(_BRANCH.read(each, keys) for each in lists)
    parents: dict[str, str] = {}
    for branch, place in zip(branches, lists, strict=True):
        if len(branch) < 2 or branch[0] != branches[0][0]:
            raise place.error(f"of {name} needs two routers or more in each branch, and one first router. Fix it.")
        for near, far in itertools.pairwise(branch):
            if (near, far) not in keys["network"].hops:
                raise place.error(f"of {name} is broken: no link joins {near} to {far}. Add one, or go another way.")
            if far == branch[0] or parents.setdefault(far, near) != near:
                raise place.error(f"of {name} reaches {far} twice. Keep one way to it.")
    return keys.build(Path, name=name, branches=branches)


_QUEUE, _ROUTES = values.integer(1, QUEUE_MAX), values.integer(0, ROUTES_MAX)
_HOST = reference("host", lambda keys: keys["hosts"])
_ROUTER = reference("router", lambda keys: keys["routers"])
_BRANCH = listed(reference("router", lambda keys: keys["network"].routers))
_ENDS = Form({"type": "array", "items": _ROUTER.schema, "minItems": 2, "maxItems": 2}, listed(_ROUTER).read)
_LINK = {
    "ends": Option(_ENDS, "The two routers that it joins.", required=True),
    "rate": Option(BPS, "The rate of each direction, at layer 1.", field="bps", required=True),
    "queue": Option(_QUEUE, "The length of its queue, in packets.", "100"),
    "delay": Option(or_off(MILLISECONDS, offered=False), "Its delay, which only a placement heeds.", field="delay_ms"),
}
_NETWORK = {
    "routers": Option(several(NAME), "The names of up to 32 routers.", required=True),
    "hosts": Option(
        by_name(_ROUTER, HOSTS_MAX),
        "Up to 16 hosts, each with its router. A host carries UDP or TCP, and at most 8 carry UDP.",
        required=True,
    ),
    "links": Option(listed(section(_LINK)), "Up to 64 links between the routers.", required=True),
    "routes": Option(or_off(_ROUTES, offered=False), "Further routes in each router, which no frame takes."),
    "flow_cache": Option(values.BOOLEAN, "With false, the switch looks every packet up anew. Default: true."),
    "vcpe": Option(
        or_off(_HOST, offered=False),
        "A host that is behind a vCPE of one router, and carries unicast UDP. The campaign's profiles say which vCPE.",
    ),
}
_CLASS = {
    "dscp": Option(values.integer(0, 63), "The frames' DSCP.", required=True),
    "traffic_class": Option(values.integer(0, 7), "The traffic class that marks it in a label.", required=True),
    "share": Option(values.share(1, 100), "Its assured part of each link, after the trunks.", required=True),
    "priority": Option(values.integer(0, 7), "Its priority, where 0 is served first.", "4"),
    "borrow": Option(values.BOOLEAN, "It may use what others leave. Default: true."),
    "queue": Option(or_off(_QUEUE), "The length of its own queue, in packets."),
}
_PATH = {
    "via": Option(
        listed(_BRANCH),
        "Its routers, in one direction; for multicast, several such lists with one first router. A flow goes "
        "by plain IP to the first, and its receiver is at the last.",
        required=True,
    ),
    "reserve": Option(
        or_off(BPS), "A rate that makes it a trunk, with a queue of its own on each link.", field="reserve_bps"
    ),
    "borrow": Option(values.BOOLEAN, "The trunk may go beyond its rate. Default: false."),
}
NETWORK = section(_NETWORK).then(_network)
CLASSES = by_name(changeable(_CLASS), 8).then(_classes)
PATHS = by_name(changeable(_PATH).then(_path), PATHS_MAX)
