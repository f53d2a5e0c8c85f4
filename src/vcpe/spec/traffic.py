"""Reading what a campaign file says about its traffic: frame profiles, rates, a search and a soak's intervals."""

import math
from pathlib import Path
from typing import get_args

from vcpe.spec import replay, values
from vcpe.spec.campaign import DIRECTIONS, Load, Search, Spacing
from vcpe.spec.document import Keys, Node, setting
from vcpe.spec.units import Frame, Rate, parse_frame, parse_rate

PPS_RANGE = (1, 1e9)
FRAMES_PER_TRIAL_MIN = 10
FLOWS_MAX = 48_000  # the tester's
INTERVALS_MAX = 2000
SOAK_FROM_S, USUAL_INTERVAL_S = 600, 60


def read_frame(node: Node) -> Frame:
    """A capture's path is relative to the campaign file."""

    def parse(text: str) -> Frame:
        if not text.lower().endswith(replay.SUFFIXES):
            return parse_frame(text)
        values.name(Path(text).name)
        return replay.replay_frame(Path(node.file).parent / Path(text).expanduser())

    return node.parsed(parse)


def _check_pps(pps: float, rate: Node, duration: Node, duration_s: float) -> None:
    if not PPS_RANGE[0] <= pps <= PPS_RANGE[1]:
        raise rate.error(f"comes to {pps:.3g} frames a second. Stay between 1 and 10⁹.")
    if pps * duration_s < FRAMES_PER_TRIAL_MIN:
        raise duration.error(
            f"leaves room for fewer than {FRAMES_PER_TRIAL_MIN} frames. Lengthen it, or raise the rate."
        )


def read_load(root: Node, keys: Keys, direction: str, frames: tuple[Frame, ...], duration_s: float) -> Load:
    own = keys[direction].mapping(("rate", "frame", "dscp", "flows", "spacing")) if direction in keys else {}
    rate, dscp, flows, spacing = (own.get(key, keys.get(key)) for key in ("rate", "dscp", "flows", "spacing"))
    if "search" in keys and (clash := rate or own.get("frame")):
        raise clash.error("cannot be set with a search, which finds one rate for both directions. Remove it.")
    parsed = rate.parsed(parse_rate) if rate else None
    calls = int(parsed.value) if parsed and parsed.unit == "calls" else 1
    load = Load(
        rate=parsed,
        dscp=dscp.parsed(values.integer(0, 63)) if dscp else 0,
        frame=read_frame(own["frame"]) if "frame" in own else None,
        flows=flows.parsed(values.integer(1, FLOWS_MAX)) if flows else min(calls, FLOWS_MAX),
        spacing=spacing.parsed(values.one_of({word: word for word in get_args(Spacing)})) if spacing else "even",
    )
    for frame in [load.frame] if load.frame else frames:
        if frame.own_pps and spacing and load.spacing != "even":
            raise spacing.error(f"cannot apply to {frame.name}, which keeps its own times. Remove one of them.")
        if frame.own_pps:
            _check_pps(frame.own_pps, own.get("frame", keys["frames"]), keys["duration"], duration_s)
        elif rate and parsed:
            _check_pps(parsed.pps(frame), rate, keys["duration"], duration_s)
        elif "search" not in keys:
            raise root.error('has no "rate". Add it.')
    return load


def read_search(keys: Keys, frames: tuple[Frame, ...], duration_s: float) -> Search | None:
    if "search" not in keys:
        return None
    node = keys["search"]
    own = node.mapping(("max", "min", "duration", "width", "trials", "loads"), required=["max"])
    highest = own["max"].parsed(parse_rate)
    loads = [item.parsed(values.share(1, 100)) for item in own["loads"].items()] if "loads" in own else [0.1, 0.5, 0.9]
    search = Search(
        max=highest,
        min=setting(own, "min", parse_rate, Rate(value=highest.value / 1000, unit=highest.unit)),
        duration_s=setting(own, "duration", values.seconds, min(duration_s, 10)),
        width=setting(own, "width", values.share(0.1, 50), 0.01),
        trials=setting(own, "trials", values.integer(1, 9), 3),
        loads=tuple(dict.fromkeys(loads)),
    )
    lowest = own.get("min", own["max"])
    for frame in frames:
        if frame.own_pps:
            raise node.error(f"cannot change the rate of {frame.name}, which keeps its own times. Remove one of them.")
        if search.min.pps(frame) >= highest.pps(frame) * (1 - search.width):
            raise lowest.error("is not below max. Lower it.")
        for rate, place in ((highest, own["max"]), (search.min, lowest)):
            _check_pps(rate.pps(frame), place, own.get("duration", keys["duration"]), search.duration_s)
    return search


def read_interval(keys: Keys, duration_s: float, drain_s: float) -> float | None:
    shortest_s = math.ceil(max(1, 2 * drain_s, duration_s / INTERVALS_MAX))
    if "interval" not in keys:
        return max(USUAL_INTERVAL_S, shortest_s) if duration_s > SOAK_FROM_S else None
    interval_s = keys["interval"].parsed(values.seconds)
    if interval_s < shortest_s:
        raise keys["interval"].error(
            f"must be {shortest_s} s or more: twice the drain, and {INTERVALS_MAX:,} to a trial at most. Lengthen it."
        )
    if interval_s > duration_s:
        raise keys["interval"].error("is longer than the duration. Shorten it, or remove it.")
    return interval_s


KEYS = ("rate", "dscp", "flows", "spacing", *DIRECTIONS, "search", "interval")
