"""From a campaign file to a Campaign. docs/campaigns.md describes the keys."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, get_args

from vcpe.campaign.campaign import DIRECTIONS, Campaign, Load
from vcpe.campaign.document import Node, read_document
from vcpe.campaign.profiles import Knobs, Profile, shipped_profile, shipped_profiles
from vcpe.campaign.topology import Topology, parse_topology
from vcpe.campaign.units import Frame, parse_frame, parse_rate, parse_seconds
from vcpe.text import suggest

TRIALS_MAX = 20_000
SECONDS_MAX = 30 * 86400
PPS_RANGE = (1, 1e9)
FRAMES_PER_TRIAL_MIN = 10
NAME_LENGTH_MAX = 80

_REQUIRED = ("profiles", "topologies", "frames", "rate", "duration")
_KEYS = ("name", *_REQUIRED, "warmup", "drain", "repetitions", "seed", "dscp", *DIRECTIONS)
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

T = TypeVar("T")
Named = TypeVar("Named", Profile, Topology, Frame)


def load_campaign(path: Path) -> Campaign:
    root = read_document(path, "the campaign")
    keys = root.mapping(_KEYS, _REQUIRED)

    def optional(key: str, parse: Callable[[str], T], default: T) -> T:
        return keys[key].parsed(parse) if key in keys else default

    frames = _distinct(keys["frames"], lambda node: node.parsed(parse_frame))
    duration_s = keys["duration"].parsed(_seconds)
    upstream, downstream = (_load(keys, direction, frames, duration_s) for direction in DIRECTIONS)
    defined: dict[str, Profile] = {}
    campaign = Campaign(
        name=optional("name", _name, path.stem),
        profiles=_distinct(keys["profiles"], lambda node: _profile(node, defined)),
        topologies=_distinct(keys["topologies"], lambda node: node.parsed(parse_topology)),
        frames=frames,
        upstream=upstream,
        downstream=downstream,
        warmup_s=optional("warmup", _seconds, 1.0),
        duration_s=duration_s,
        drain_s=optional("drain", _drain, 2.0),
        repetitions=optional("repetitions", _integer(1, TRIALS_MAX), 3),
        seed=optional("seed", _integer(0, 2**53), 1),
    )
    if campaign.trial_count > TRIALS_MAX:
        raise root.error(f"has {campaign.trial_count:,} trials; the limit is {TRIALS_MAX:,}. Split it.")
    return campaign


def _distinct(node: Node, read: Callable[[Node], Named]) -> tuple[Named, ...]:
    found: dict[str, Named] = {}
    for item in node.items():
        value = read(item)
        if value.name.lower() in found:
            raise item.error(f'lists "{value.name}" twice. Keep one.')
        found[value.name.lower()] = value
    return tuple(found.values())


def _load(keys: dict[str, Node], direction: str, frames: tuple[Frame, ...], duration_s: float) -> Load:
    own = keys[direction].mapping(("rate", "frame", "dscp")) if direction in keys else {}
    rate, dscp = own.get("rate", keys["rate"]), own.get("dscp", keys.get("dscp"))
    load = Load(
        rate=rate.parsed(parse_rate),
        dscp=dscp.parsed(_integer(0, 63)) if dscp else 0,
        frame=own["frame"].parsed(parse_frame) if "frame" in own else None,
    )
    for frame in [load.frame] if load.frame else frames:
        pps = load.rate.pps(frame)
        if not PPS_RANGE[0] <= pps <= PPS_RANGE[1]:
            raise rate.error(f'"{rate.value}" is {pps:.3g} frames a second. Stay between 1 and 10⁹.')
        if pps * duration_s < FRAMES_PER_TRIAL_MIN:
            raise keys["duration"].error(
                f"leaves room for fewer than {FRAMES_PER_TRIAL_MIN} frames. Lengthen it, or raise the rate."
            )
    return load


def _profile(node: Node, defined: dict[str, Profile]) -> Profile:
    """`defined` collects the file's own profiles, so that a later one can build on an earlier one."""
    if isinstance(node.value, str):
        return node.parsed(shipped_profile)
    keys = node.mapping(("name", "base", *Knobs.model_fields), required=["name"])
    name = keys["name"].parsed(_name)
    if "base" not in keys and name.lower() not in shipped_profiles():
        raise node.error(f'"{name}" has no base. Add "base:" with one of: {", ".join(shipped_profiles())}.')
    base = keys.get("base", keys["name"]).parsed(lambda text: defined.get(text.lower()) or shipped_profile(text))
    changes = {knob: keys[knob].parsed(_knob(knob)) for knob in Knobs.model_fields if knob in keys}
    profile = keys["name"].parsed(lambda _: base.derive(name, changes))
    defined[name.lower()] = profile
    return profile


def _knob(name: str) -> Callable[[str], object]:
    words = get_args(Knobs.model_fields[name].annotation)
    choices: dict[str, object] = {word: word for word in words} or dict(_BOOLEANS)

    def parse(text: str) -> object:
        if text.lower() not in choices:
            raise ValueError(f'cannot be "{text}". {suggest(text.lower(), choices)}')
        return choices[text.lower()]

    return parse


def _integer(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not re.fullmatch(r"[0-9]{1,18}", text) or not low <= int(text) <= high:
            raise ValueError(f'cannot be "{text}". Give a whole number from {low} to {high}.')
        return int(text)

    return parse


def _seconds(text: str) -> float:
    seconds = parse_seconds(text)
    if seconds > SECONDS_MAX:
        raise ValueError(f'"{text}" is too long. The limit is {SECONDS_MAX // 86400} days.')
    return seconds


def _drain(text: str) -> float:
    seconds = _seconds(text)
    if seconds < 0.05:
        raise ValueError(f'"{text}" would count frames still on their way as lost. Give 50 ms or more.')
    return seconds


def _name(text: str) -> str:
    if len(text) > NAME_LENGTH_MAX or re.search("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]", text):
        raise ValueError(f"must be one line of at most {NAME_LENGTH_MAX} characters, none of them a control character.")
    return text
