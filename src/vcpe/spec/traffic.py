"""Reading what a campaign file says about its traffic: frame profiles, rates, a search and a soak's intervals."""

import dataclasses
import math
import re
from pathlib import Path
from typing import Any, get_args

from vcpe.spec import replay, values
from vcpe.spec.campaign import DIRECTIONS, Load, Loads, Search, Spacing
from vcpe.spec.document import Node
from vcpe.spec.levels import combinations
from vcpe.spec.options import Form, Option, Section, any_of, named, section, several, sweepable
from vcpe.spec.units import FRAME_BYTES, Frame, Rate, parse_frame
from vcpe.spec.values import any_case, pattern

PPS_RANGE = (1, 1e9)
FRAMES_PER_TRIAL_MIN = 10
FLOWS_MAX = 48_000  # the tester's
INTERVALS_MAX = 2000
SOAK_FROM_S, USUAL_INTERVAL_S = 600, 60


def _frame(node: Node, _: Section) -> Frame:
    """A capture's path is relative to the campaign file."""
    if not node.text().lower().endswith(replay.SUFFIXES):
        return node.parsed(parse_frame)
    node.parsed(lambda text: values.name(Path(text).name))
    return node.parsed(lambda text: replay.replay_frame(Path(node.file).parent / Path(text).expanduser()))


def _check_pps(pps: float, rate: Node, duration: Node, duration_s: float) -> None:
    if not PPS_RANGE[0] <= pps <= PPS_RANGE[1]:
        raise rate.error(f"comes to {pps:.3g} frames a second. Stay between 1 and 10⁹.")
    if pps * duration_s < FRAMES_PER_TRIAL_MIN:
        few = f"fewer than {FRAMES_PER_TRIAL_MIN} frames"
        raise duration.error(f"leaves room for {few}. Lengthen it, or raise the rate.")


def campaign_fields(keys: Section) -> dict[str, Any]:
    own = {key: it for key, it in keys.nodes.items() if key in (*LOAD, *DIRECTIONS)}
    found = [
        Loads(levels=levels, **{direction: _read_load(node, keys, direction) for direction in DIRECTIONS})
        for node, levels in combinations(dataclasses.replace(keys.node, value=own), SWEPT)
    ]
    if len({(it.upstream, it.downstream) for it in found}) < len(found):
        axis = next(it.axis for it in found[0].levels if "." not in it.axis)
        raise keys.error(axis, "lists levels that neither direction uses. Remove it, or the directions' own.")
    return {"upstream": found[0].upstream, "downstream": found[0].downstream, "swept": found * (len(found) > 1)}


def _read_load(node: Node, keys: Section, direction: str) -> Load:
    """A direction's own keys go before those for both."""
    given = node.value
    assert isinstance(given, dict)
    nodes = {key: given[key] for key in LOAD if key in given}
    for key, it in nodes.items():
        LOAD[key].form.read(it, keys)
    nodes |= DIRECTION.read(given[direction], keys).nodes if direction in given else {}
    if "search" in keys.nodes and (clash := nodes.get("rate") or nodes.get("frame")):
        raise clash.error("cannot be set with a search, which finds one rate for both directions. Remove it.")
    return load_from(dataclasses.replace(node, value=nodes), keys)


def load_from(node: Node, keys: Section) -> Load:
    """`node` has a direction's keys, and `keys` the campaign's."""
    own: Section = DIRECTION.read(node, keys)
    nodes = own.nodes
    calls = int(own["rate"].value) if own["rate"] and own["rate"].unit == "calls" else 1
    load = own.build(Load, flows=own["flows"] or min(calls, FLOWS_MAX))
    for frame in [load.frame] if load.frame else keys["frames"]:
        if frame.own_pps and load.spacing != "even":
            raise own.error("spacing", f"cannot apply to {frame.name}, which keeps its own times. Remove one of them.")
        if pps := frame.own_pps or (load.rate and load.rate.pps(frame)):
            place = (nodes.get("frame") or keys.nodes["frames"]) if frame.own_pps else nodes["rate"]
            _check_pps(pps, place, keys.nodes["duration"], keys["duration"])
        elif "search" not in keys.nodes:
            raise node.error('has no "rate". Add it.')
    return load


def _search(node: Node, keys: Section) -> Search:
    own: Section = _SEARCH.read(node, keys)
    search = own.build(
        Search,
        min=own["min"] or Rate(value=own["max"].value / 1000, unit=own["max"].unit),
        duration_s=min(keys["duration"], 10) if own["duration"] is None else own["duration"],
    )
    lowest = own.nodes.get("min", own.nodes["max"])
    for frame in keys["frames"]:
        if frame.own_pps:
            raise node.error(f"cannot change the rate of {frame.name}, which keeps its own times. Remove one of them.")
        if search.min.pps(frame) >= search.max.pps(frame) * (1 - search.width):
            raise lowest.error("is not below max. Lower it.")
        for rate, place in ((search.max, own.nodes["max"]), (search.min, lowest)):
            _check_pps(rate.pps(frame), place, own.nodes.get("duration", keys.nodes["duration"]), search.duration_s)
    return search


def read_interval(keys: Section) -> float | None:
    interval_s: float | None = keys["interval"]
    shortest_s: int = math.ceil(max(1, 2 * keys["drain"], keys["duration"] / INTERVALS_MAX))
    if interval_s is None:
        return max(USUAL_INTERVAL_S, shortest_s) if keys["duration"] > SOAK_FROM_S else None
    if interval_s < shortest_s:
        why = f"twice the drain, and {INTERVALS_MAX:,} to a trial at most"
        raise keys.error("interval", f"must be {shortest_s} s or more: {why}. Lengthen it.")
    if interval_s > keys["duration"]:
        raise keys.error("interval", "is longer than the duration. Shorten it, or remove it.")
    return interval_s


_FRAME_SCHEMA = any_of(
    {"type": "integer", "minimum": FRAME_BYTES[0], "maximum": FRAME_BYTES[-1]},
    pattern(any_case(r"[0-9]+\s*(b|bytes?)?|imix|g\.?711|(a|b|c|d|e|f|g)+"), "256", "imix", "g711", "aaafg"),
    pattern(f".*({any_case('|'.join(map(re.escape, replay.SUFFIXES)))})", "call.pcap"),
)
FRAME = Form(_FRAME_SCHEMA, _frame)
SWEPT = {"rate": values.RATE, "flows": values.integer(1, FLOWS_MAX)}
LOAD = {
    "rate": Option(
        sweepable(values.RATE),
        "The rate of each direction: frames a second, bits at layer 1, or calls of 50 frames a second. A list"
        " is a sweep. Only a search or a capture needs none.",
    ),
    "dscp": Option(values.DSCP, "The frames' DSCP. Default: 0."),
    "flows": Option(
        sweepable(SWEPT["flows"]),
        "The number of UDP source ports, which are used in turn. A list is a sweep. Default: 1, or one for each call.",
    ),
    "spacing": Option(
        values.words(*get_args(Spacing)),
        "The gaps between frames. With random ones, no periodic stall can fall between the frames. Default: even.",
    ),
}
DIRECTION = section({**LOAD, "frame": Option(FRAME, "This direction's frame profile, in place of each trial's.")})
_SEARCH = section(
    {
        "max": Option(values.RATE, "The highest rate to try, in each direction.", required=True),
        "min": Option(values.RATE, "The lowest rate to try. Default: a thousandth of max."),
        "duration": Option(
            values.TIME, "The length of a step. Default: 10 s, or the campaign's duration if that is shorter."
        ),
        "width": Option(values.share(0.1, 50), "The precision of the result.", "1 %"),
        "trials": Option(values.integer(1, 9), "A rate must pass in most of this many steps.", "3"),
        "loads": Option(several(values.share(1, 100)), "Shares of the NDR at which latency is then measured."),
    }
)
OPTIONS = {
    "frames": Option(
        named(FRAME),
        "The frame profiles: a size from 64 to 1518 bytes with the FCS, imix, an RFC 6985 genome such as "
        "aaafg, g711 (218 bytes, for 20 ms of speech), or a capture's path. A campaign needs this or streams.",
    ),
    **LOAD,
    "upstream": Option(
        DIRECTION, "Its own rate, frame, flows, dscp or spacing for the direction from the LAN to the WAN."
    ),
    "downstream": Option(
        DIRECTION, "Its own rate, frame, flows, dscp or spacing for the direction from the WAN to the LAN."
    ),
    "search": Option(Form(_SEARCH.schema, _search), "Find NDR and PDR, in place of a rate."),
    "interval": Option(
        values.TIME, "A soak is judged in parts of this length. Default: 1 min, in a trial of over 10 min."
    ),
}
