"""Reading gates, from a campaign file or from a file of their own. docs/gates.md describes the keys."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import get_args

from vcpe.spec import values
from vcpe.spec.campaign import DIRECTIONS, Campaign, load_name
from vcpe.spec.document import Keys, Node, read_document
from vcpe.spec.gates import ABSOLUTE, ROUNDS_FOR_INTERVAL, TO_REFERENCE, Direction, Gate, Kind
from vcpe.spec.metrics import METRICS, Metric
from vcpe.spec.topology import parse_topology
from vcpe.spec.units import parse_frame, parse_microseconds, parse_rate

_KINDS: tuple[Kind, ...] = get_args(Kind)
# A campaign lists them in the plural, and a report names one in the singular.
FACTOR_KEYS = {"loads": "load", "load": "load", "neighbours": "neighbour", "neighbour": "neighbour"}
_KEYS = ("metric", *_KINDS, "profiles", "topologies", "frames", "direction", *FACTOR_KEYS)
_SPELLINGS: dict[str, Callable[[str], str]] = {"load": lambda text: load_name(values.share(1, 100)(text))}
_SCORES = {"mos": (1, 4.5), "r_factor": (0, 100)}


def read_gates(node: Node, campaign: Campaign) -> tuple[Gate, ...]:
    return tuple(_gate(item, campaign) for item in node.items())


def load_gates(path: Path, campaign: Campaign) -> tuple[Gate, ...]:
    """The file may be a whole campaign. Only its gates are read."""
    root = read_document(path, "the file")
    if not isinstance(root.value, dict) or "gates" not in root.value:
        raise root.error('has no "gates". Begin it with the line "gates:", and list them below that.')
    return read_gates(root.value["gates"], campaign)


def _gate(node: Node, campaign: Campaign) -> Gate:
    keys = node.mapping(_KEYS, required=["metric"])
    metric = keys["metric"].parsed(lambda text: values.one_of(METRICS)(re.sub("[ .-]", "_", text)))
    if metric.unit == "pps" and not campaign.search:
        raise keys["metric"].error(f'"{metric.name}" is found by a search, and the campaign has none. Add "search".')
    given = [kind for kind in _KINDS if kind in keys]
    if len(given) != 1:
        raise node.error(f"needs exactly one limit in each gate. Give one of: {', '.join(_KINDS)}.")
    kind, limit = given[0], keys[given[0]]
    if kind not in ABSOLUTE:
        _require_ratio(limit, kind, metric, campaign)
    rate = limit.parsed(parse_rate) if kind in ABSOLUTE and metric.unit == "pps" else None
    topologies, frames = [each.name for each in campaign.topologies], [each.name for each in campaign.frames]
    return Gate(
        metric=metric.name,
        kind=kind,
        limit=rate.value if rate else limit.parsed(_limit_parser(kind, metric)),
        rate_unit=rate.unit if rate else None,
        profiles=_profiles(keys, limit, kind in TO_REFERENCE, campaign),
        topologies=_choose(keys.get("topologies"), topologies, lambda text: parse_topology(text).name),
        frames=_choose(keys.get("frames"), frames, lambda text: parse_frame(text).name),
        direction=_direction(keys, metric, campaign),
        factors=_factors(keys, metric, campaign),
    )


def _require_ratio(limit: Node, kind: Kind, metric: Metric, campaign: Campaign) -> None:
    if metric.is_share:
        example = "min: 99.9 %" if metric.higher_is_better else "max: 0.1 %"
        raise limit.error(f'cannot be set for {metric.name}, which is often {metric.ideal:g} %. Write "{example}".')
    if kind in TO_REFERENCE and kind != (fitting := TO_REFERENCE[metric.gains]):
        raise limit.error(f'would pass {metric.name} however bad it gets. Write "{fitting}".')
    if campaign.repetitions < ROUNDS_FOR_INTERVAL and not (campaign.samples_blocks and metric.unit == "us"):
        raise limit.error(f"is tested on {ROUNDS_FOR_INTERVAL} rounds or more. Raise the repetitions.")


def _profiles(keys: Keys, limit: Node, to_reference: bool, campaign: Campaign) -> tuple[str, ...]:
    every = [*(each.name for each in campaign.profiles), *(f"without {knob}" for knob in campaign.knobs_left_out)]
    usual = tuple(each.name for each in campaign.profiles[to_reference:] if not each.varies)
    chosen = _choose(keys["profiles"], every, str) if "profiles" in keys else usual
    if to_reference and (not chosen or every[0] in chosen):
        raise limit.error(f"compares with the reference, {every[0]}. Name another under the gate's profiles.")
    return chosen


def _direction(keys: Keys, metric: Metric, campaign: Campaign) -> Direction | None:
    if (node := keys.get("direction")) is None:
        return None
    if campaign.wan or metric.unit == "pps":
        why = "a WAN's flow goes one way" if campaign.wan else "a search finds one rate for both directions"
        raise node.error(f"cannot be chosen, as {why}. Remove it.")
    return node.parsed(values.one_of({direction: direction for direction in DIRECTIONS}))


def _factors(keys: Keys, metric: Metric, campaign: Campaign) -> dict[str, tuple[str, ...]]:
    found: dict[str, tuple[str, ...]] = {}
    for node, factor in ((keys[key], factor) for key, factor in FACTOR_KEYS.items() if key in keys):
        if factor in found:
            raise node.error(f'says what "{factor}s" does. Keep one of the two.')
        if factor == "load" and metric.unit == "pps":
            raise node.error(f"is a share of the NDR, and {metric.name} has none. Remove it.")
        if not (levels := [case.factors[factor] for case in campaign.cases if factor in case.factors]):
            source = "search" if factor == "load" else "neighbours"
            raise node.error(f'cannot be chosen, as the campaign has no "{source}". Add that, or remove this.')
        found[factor] = _choose(node, levels, str if campaign.wan else _SPELLINGS.get(factor, str))
    return found


def _choose(node: Node | None, names: Iterable[str], usual_name: Callable[[str], str]) -> tuple[str, ...]:
    """All, unless the gate names some. `usual_name` turns another spelling, such as 256B, into the campaign's."""
    known = {name.lower(): name for name in names}

    def parse(text: str) -> str:
        return known.get(text.lower()) or values.one_of(known)(usual_name(text))

    return tuple(dict.fromkeys([item.parsed(parse) for item in node.items()] if node else known.values()))


def _limit_parser(kind: Kind, metric: Metric) -> Callable[[str], float]:
    if kind in TO_REFERENCE:
        return values.ratio
    if kind == "max_slowdown" and metric.gains:
        return lambda text: 1 - values.share(0, 99)(text)
    if kind == "max_slowdown":
        return lambda text: 1 + values.share(0, 999)(text)
    if metric.unit == "us":
        return _fall_us if metric.higher_is_better else parse_microseconds
    return values.percent(0, 100) if metric.is_share else values.number(*_SCORES[metric.name])


def _fall_us(text: str) -> float:
    if not text.startswith("-"):
        raise ValueError(f'cannot be "{text}", as a fall in delay is below zero. Write it like "-500 us".')
    return -parse_microseconds(text[1:])
