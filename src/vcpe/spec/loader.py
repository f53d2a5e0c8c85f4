"""From a campaign file to a Campaign. docs/campaigns.md describes the keys."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_args

from vcpe.spec import replay, traffic, values
from vcpe.spec.campaign import DIRECTIONS, QUIET_WAIT_S, Campaign, Case, Load, Neighbour
from vcpe.spec.document import Keys, Node, read_document, setting
from vcpe.spec.profiles import Knobs, Profile, shipped_profile, shipped_profiles
from vcpe.spec.read_gates import read_gates
from vcpe.spec.topology import Topology, parse_topology
from vcpe.spec.units import Frame
from vcpe.spec.variations import read_variations
from vcpe.spec.wan import graph, reading
from vcpe.spec.wan.read_factors import count_cases

TRIALS_MAX = 20_000
SAMPLES_MAX = 200_000

_REQUIRED = ("profiles", "topologies", "frames", "duration")
_COMMON = ("name", "warmup", "drain", "repetitions", "max_repetitions", "quiet_wait", "seed", "gates")
_KEYS = (*_REQUIRED, *_COMMON, *traffic.KEYS, "neighbours", "order", "control", "ablation", "sampling")
_WAN_REQUIRED = ("network", "flows", "duration")
_WAN_KEYS = (*reading.KEYS, "duration", *_COMMON, "profiles")

T = TypeVar("T")
Named = TypeVar("Named", Profile, Topology, Frame)


def load_campaign(path: Path) -> Campaign:
    root = read_document(path, "the campaign")
    is_wan = isinstance(root.value, dict) and not root.value.keys().isdisjoint(("network", "paths"))
    keys = root.mapping(_WAN_KEYS, _WAN_REQUIRED) if is_wan else root.mapping(_KEYS, _REQUIRED)
    common: dict[str, Any] = {
        "name": setting(keys, "name", values.name, path.stem),
        "warmup_s": setting(keys, "warmup", values.seconds, 1.0),
        "duration_s": keys["duration"].parsed(values.seconds),
        "drain_s": setting(keys, "drain", values.drain, 2.0),
        "repetitions": setting(keys, "repetitions", values.integer(1, TRIALS_MAX), 3),
        "quiet_wait_s": setting(keys, "quiet_wait", values.seconds, QUIET_WAIT_S),
        "seed": setting(keys, "seed", values.integer(0, 2**53), 1),
    }
    campaign = (_through_wan if is_wan else _through_chains)(root, keys, common)
    _limit_trials(root, keys, campaign.trial_count)
    gates = read_gates(keys["gates"], campaign) if "gates" in keys else ()
    return campaign.model_copy(update={"gates": gates, "max_repetitions": _most_rounds(keys, campaign)})


def _most_rounds(keys: Keys, campaign: Campaign) -> int | None:
    if (node := keys.get("max_repetitions")) is None:
        return None
    most = node.parsed(values.integer(1, TRIALS_MAX))
    if most < campaign.repetitions:
        raise node.error(f"is below the {campaign.repetitions} repetitions. Raise it, or remove it.")
    if "gates" not in keys:
        raise node.error("adds rounds for gates that are undecided, and there is no gate. Add one, or remove it.")
    if (count := most * campaign.trials_per_round) > TRIALS_MAX:
        raise node.error(f"allows {count:,} trials; the limit is {TRIALS_MAX:,}. Lower it.")
    return most


def _limit_trials(root: Node, keys: Keys, count: int) -> None:
    if count > TRIALS_MAX:
        place = dataclasses.replace(root, line=keys.get("repetitions", root).line)
        raise place.error(f"has {count:,} trials; the limit is {TRIALS_MAX:,}. Split it.")


def _several(keys: Keys, key: str, parse: Callable[[str], T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(item.parsed(parse) for item in keys[key].items())) if key in keys else ()


def _listed_profiles(node: Node) -> tuple[Profile, ...]:
    defined: dict[str, Profile] = {}
    return _distinct(node, lambda item: _profile(item, defined))


def _through_chains(root: Node, keys: Keys, common: dict[str, Any]) -> Campaign:
    frames, duration_s = _distinct(keys["frames"], traffic.read_frame), common["duration_s"]
    upstream, downstream = (traffic.read_load(root, keys, direction, frames, duration_s) for direction in DIRECTIONS)
    listed = _listed_profiles(keys["profiles"])
    profiles = (*listed, *read_variations(keys, listed))
    is_ablation = any(profile.without for profile in profiles)
    periods_s = _several(keys, "sampling", values.sampling) or (0,)
    if any(0 < period_s < duration_s / SAMPLES_MAX for period_s in periods_s):
        raise keys["sampling"].error(f"would take over {SAMPLES_MAX:,} samples in a trial. Lengthen it.")
    return Campaign(
        **common,
        profiles=profiles,
        topologies=_distinct(keys["topologies"], lambda node: node.parsed(parse_topology)),
        frames=frames,
        neighbours=_several(keys, "neighbours", values.one_of({kind: kind for kind in get_args(Neighbour)})),
        search=traffic.read_search(keys, frames, duration_s),
        upstream=upstream,
        downstream=downstream,
        interval_s=traffic.read_interval(keys, duration_s, common["drain_s"]),
        grouped=setting(keys, "order", values.one_of({"interleaved": False, "grouped": True}), is_ablation),
        sampling_s=periods_s,
    )


def _through_wan(root: Node, keys: Keys, common: dict[str, Any]) -> Campaign:
    alone = shipped_profile("baseline").model_copy(update={"name": "no vCPE"})
    profiles = _listed_profiles(keys["profiles"]) if "profiles" in keys else (alone,)
    # Before any path is placed, which can take seconds.
    _limit_trials(root, keys, count_cases(keys) * len(profiles) * common["repetitions"])
    wan = reading.read_wan(keys)
    if ("profiles" in keys) != bool(wan.network.vcpe):
        raise keys.get("profiles", keys["network"]).error('needs both "profiles" and a network\'s "vcpe", or neither.')
    slowest = min(flow.pps for scenario in wan.scenarios for flow in scenario.flows if flow.protocol == "udp")
    if slowest * common["duration_s"] < traffic.FRAMES_PER_TRIAL_MIN:
        raise keys["duration"].error("leaves a flow room for fewer than 10 datagrams. Lengthen it, or raise the rate.")
    if wan.tcp_hosts and not (common["duration_s"].is_integer() and common["warmup_s"].is_integer()):
        raise keys["duration"].error("and warmup must be whole seconds, as iperf3 takes no others. Round them.")
    return Campaign(
        **common,
        profiles=profiles,
        topologies=(Topology(name=graph.TOPOLOGY, chains=parse_topology("single").chains if wan.network.vcpe else ()),),
        frames=tuple(dict.fromkeys(Case.of(scenario).frame for scenario in wan.scenarios)),
        upstream=Load(rate=None),
        downstream=Load(rate=None),
        wan=wan,
    )


def _distinct(node: Node, read: Callable[[Node], Named]) -> tuple[Named, ...]:
    found: dict[str, Named] = {}
    if isinstance(node.value, str) and "," in node.value and not node.value.lower().endswith(replay.SUFFIXES):
        raise node.error(f'"{node.value}" reads as one value. Put a list in brackets: [{node.value}].')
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
