"""Reading a campaign's `streams`: traffic of several kinds at once, each with figures of its own."""

import dataclasses
import re
from typing import Any

from vcpe.spec import traffic, values
from vcpe.spec.campaign import DIRECTIONS, Load, Offering
from vcpe.spec.document import Node
from vcpe.spec.levels import combinations, limit_combinations
from vcpe.spec.options import Form, Option, Section, any_of, section
from vcpe.spec.units import IPV6_GROWTH_BYTES, Frame, smallest_frame_bytes

STREAMS_MAX = 16  # the tester's, for which a stream that goes both ways is two
_NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,23}"
_EXAMPLE = "{voice: {frame: g711, rate: 20 calls, dscp: EF}}"


def _for_ipv6(keys: Section) -> Frame:
    """A call keeps its payload. The small frames of a mix grow to the least that has room for a signature."""
    frame: Frame = keys["frame"]
    least = smallest_frame_bytes(6)
    if frame.own_pps:
        raise keys.error("ip", f"cannot apply to {frame.name}, which keeps its own sizes. Remove it.")
    if max(frame.sizes) < least:
        raise keys.error("frame", f"has no room for IPv6 and the tester's signature. Give {least} bytes or more.")
    growth = IPV6_GROWTH_BYTES * (frame.name == "g711")
    return frame.model_copy(update={"sizes": tuple(max(least, size + growth) for size in frame.sizes)})


def _offering(name: str, node: Node, campaign: Section) -> Offering:
    if not re.fullmatch(_NAME, name):
        raise node.error("is no name for a stream. Use up to 24 letters, digits, dashes and underscores.")
    keys: Section = _STREAM.read(node, campaign)
    own = {key: it for key, it in keys.nodes.items() if key not in ("direction", "ip")}
    each = combinations(dataclasses.replace(node, value=own), traffic.SWEPT)
    if keys["frame"].own_pps and "rate" in keys.nodes:
        raise keys.error("rate", f"cannot apply to {keys['frame'].name}, which keeps its own times. Remove it.")
    loads = [traffic.load_from(it, campaign) for it, _ in each]
    if keys["ip"] == "6":
        loads = [it.model_copy(update={"ip": 6, "frame": _for_ipv6(keys)}) for it in loads]
    directions = DIRECTIONS if keys["direction"] == "both" else (keys["direction"],)
    sweeps_flows = any(it.axis == "flows" for it in each[0][1])
    return Offering(name=name, directions=directions, loads=tuple(loads), sweeps_flows=sweeps_flows)


def _offerings(node: Node, campaign: Section) -> tuple[Offering, ...]:
    if not (isinstance(node.value, dict) and node.value):
        raise node.error(f"needs a name for each stream, with its keys. Write it like {_EXAMPLE}.")
    offerings = tuple(_offering(it.key, it, campaign) for it in node.value.values())
    if (count := sum(len(it.directions) for it in offerings)) > STREAMS_MAX:
        raise node.error(f"has {count}, counting each direction; the limit is {STREAMS_MAX}. Remove some.")
    limit_combinations(node, [len(it.loads) for it in offerings])
    return offerings


def campaign_fields(keys: Section) -> dict[str, Any]:
    for key in (key for key in keys.nodes if key in traffic.OPTIONS and key != "interval"):
        fix = "Give each stream its own" if key in (*traffic.LOAD, "frames") else "Remove one of them"
        raise keys.error(key, f'cannot be set beside "streams". {fix}.')
    offerings: tuple[Offering, ...] = keys["streams"]
    sizes = {size for it in offerings for load in it.loads if load.frame for size in load.frame.sizes}
    mix = Frame(name="+".join(it.name for it in offerings), sizes=(max(sizes),))
    ipv6 = any(it.loads[0].ip == 6 for it in offerings)
    topologies = tuple(it.model_copy(update={"ipv6": ipv6}) for it in keys["topologies"])
    return {"frames": (mix,), "topologies": topologies, **dict.fromkeys(DIRECTIONS, Load())}


_VERSIONS = {f"{prefix}{version}": version for version in "46" for prefix in ("", "v", "ipv")}
_VERSION = values.scalar(any_of({"enum": [4, 6]}, values.words(*_VERSIONS).schema), values.one_of(_VERSIONS))
_STREAM = section(
    {
        "frame": Option(
            traffic.FRAME,
            "A frame profile: a size with the FCS, imix, g711, a genome, or a capture's path.",
            required=True,
        ),
        **traffic.LOAD,
        "direction": Option(values.words("both", *DIRECTIONS), "Upstream is from the LAN to the WAN.", "both"),
        "ip": Option(_VERSION, "The IP version.", "4"),
    }
)
_SCHEMA = {"type": "object", "additionalProperties": _STREAM.schema, "minProperties": 1}
OPTION = Option(Form(_SCHEMA, _offerings), "Named traffic that is sent together, in place of frames and rate.")
