"""From a campaign file to a Campaign. docs/campaigns.md describes the keys."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, get_args

from vcpe.campaign import traffic, values
from vcpe.campaign.campaign import DIRECTIONS, Campaign, Neighbour
from vcpe.campaign.document import Node, read_document
from vcpe.campaign.gates import read_gate
from vcpe.campaign.profiles import Knobs, Profile, shipped_profile, shipped_profiles
from vcpe.campaign.topology import Topology, parse_topology
from vcpe.campaign.units import Frame
from vcpe.campaign.variations import read_variations

TRIALS_MAX = 20_000
SAMPLES_MAX = 200_000

_REQUIRED = ("profiles", "topologies", "frames", "duration")
_KEYS = (
    *("name", *_REQUIRED, *traffic.KEYS, "neighbours", "warmup", "drain", "repetitions", "seed"),
    *("order", "control", "ablation", "sampling", "gates"),
)

T = TypeVar("T")
Named = TypeVar("Named", Profile, Topology, Frame)


def load_campaign(path: Path) -> Campaign:
    root = read_document(path, "the campaign")
    keys = root.mapping(_KEYS, _REQUIRED)

    def optional(key: str, parse: Callable[[str], T], default: T) -> T:
        return keys[key].parsed(parse) if key in keys else default

    def several(key: str, parse: Callable[[str], T]) -> tuple[T, ...]:
        return tuple(dict.fromkeys(item.parsed(parse) for item in keys[key].items())) if key in keys else ()

    frames = _distinct(keys["frames"], traffic.read_frame)
    duration_s = keys["duration"].parsed(values.seconds)
    drain_s = optional("drain", values.drain, 2.0)
    upstream, downstream = (traffic.read_load(root, keys, direction, frames, duration_s) for direction in DIRECTIONS)
    defined: dict[str, Profile] = {}
    listed = _distinct(keys["profiles"], lambda node: _profile(node, defined))
    profiles = (*listed, *read_variations(keys, listed))
    topologies = _distinct(keys["topologies"], lambda node: node.parsed(parse_topology))
    rounds = optional("repetitions", values.integer(1, TRIALS_MAX), 3)
    gates = keys["gates"].items() if "gates" in keys else []
    is_ablation = any(profile.without for profile in profiles)
    campaign = Campaign(
        name=optional("name", values.name, path.stem),
        profiles=profiles,
        topologies=topologies,
        frames=frames,
        neighbours=several("neighbours", values.one_of({kind: kind for kind in get_args(Neighbour)})),
        search=traffic.read_search(keys, frames, duration_s),
        upstream=upstream,
        downstream=downstream,
        warmup_s=optional("warmup", values.seconds, 1.0),
        duration_s=duration_s,
        interval_s=traffic.read_interval(keys, duration_s, drain_s),
        drain_s=drain_s,
        repetitions=rounds,
        seed=optional("seed", values.integer(0, 2**53), 1),
        grouped=optional("order", values.one_of({"interleaved": False, "grouped": True}), is_ablation),
        sampling_s=several("sampling", values.sampling) or (0,),
        gates=tuple(read_gate(gate, profiles, topologies, frames, rounds) for gate in gates),
    )
    if any(0 < period_s < duration_s / SAMPLES_MAX for period_s in campaign.sampling_s):
        raise keys["sampling"].error(f"would take over {SAMPLES_MAX:,} samples in a trial. Lengthen it.")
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


def _profile(node: Node, defined: dict[str, Profile]) -> Profile:
    """`defined` collects the file's own profiles, so that a later one can build on an earlier one."""
    if isinstance(node.value, str):
        return node.parsed(shipped_profile)
    keys = node.mapping(("name", "base", *Knobs.model_fields), required=["name"])
    name = keys["name"].parsed(values.name)
    if "base" not in keys and name.lower() not in shipped_profiles():
        raise node.error(f'"{name}" has no base. Add "base:" with one of: {", ".join(shipped_profiles())}.')
    base = keys.get("base", keys["name"]).parsed(lambda text: defined.get(text.lower()) or shipped_profile(text))
    changes = {knob: keys[knob].parsed(_knob(knob)) for knob in Knobs.model_fields if knob in keys}
    profile = keys["name"].parsed(lambda _: base.derive(name, changes))
    defined[name.lower()] = profile
    return profile


def _knob(name: str) -> Callable[[str], object]:
    words = get_args(Knobs.model_fields[name].annotation)
    return values.one_of({word: word for word in words} or values.BOOLEANS)
