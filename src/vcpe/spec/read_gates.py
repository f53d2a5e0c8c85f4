"""Reading gates, from a campaign file or from a file of their own. docs/gates.md describes the keys."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import get_args

from vcpe.spec import values
from vcpe.spec.campaign import DIRECTIONS, Campaign, load_name
from vcpe.spec.dimensions import DIMENSIONS
from vcpe.spec.document import Node, read_document
from vcpe.spec.gates import ABSOLUTE, ROUNDS_FOR_INTERVAL, TO_REFERENCE, Gate, Kind
from vcpe.spec.metrics import METRICS, Metric
from vcpe.spec.options import Form, Option, Section, any_of, listed, section
from vcpe.spec.profiles import Profile
from vcpe.spec.topology import Topology, short_name
from vcpe.spec.units import NUMBER, Rate, parse_frame, parse_microseconds
from vcpe.spec.values import any_case, pattern, scalar

_KINDS: tuple[Kind, ...] = get_args(Kind)
_SCORES = {"mos": (1, 4.5), "r_factor": (0, 100)}
# By factor: the gate's key, the campaign's key that brings it, and what reads a level as its name.
_FACTORS = {
    "load": ("loads", "search", values.share(1, 100).then(load_name)),
    **{it.factor: (it.key, it.key, it.form.then(it.name)) for it in DIMENSIONS.values()},
}


def read_gates(node: Node | None, campaign: Campaign) -> tuple[Gate, ...]:
    return tuple(GATES.read(node, {"campaign": campaign, "duration": campaign.duration_s})) if node else ()


def load_gates(path: Path, campaign: Campaign) -> tuple[Gate, ...]:
    """The file may be a whole campaign. Only its gates are read."""
    root = read_document(path, "the file")
    if not isinstance(root.value, dict) or "gates" not in root.value:
        raise root.error('has no "gates". Begin it with the line "gates:", and list them below that.')
    return read_gates(root.value["gates"], campaign)


def _gate(keys: Section) -> Gate:
    metric, campaign = keys["metric"], keys["campaign"]
    if metric.unit == "pps" and not campaign.search:
        raise keys.error("metric", f'"{metric.name}" is found by a search, and the campaign has none. Add "search".')
    given = [kind for kind in _KINDS if kind in keys.nodes]
    if len(given) != 1:
        raise keys.node.error(f"needs exactly one limit in each gate. Give one of: {', '.join(_KINDS)}.")
    if (kind := given[0]) not in ABSOLUTE:
        _require_ratio(keys.nodes[kind], kind, metric, campaign)
    if keys["direction"] and (campaign.wan or metric.unit == "pps"):
        why = "a WAN's flow goes one way" if campaign.wan else "a search finds one rate for both directions"
        raise keys.error("direction", f"cannot be chosen, as {why}. Remove it.")
    limit = keys[kind]
    return keys.build(
        Gate,
        metric=metric.name,
        kind=kind,
        **{"limit": limit.value, "rate_unit": limit.unit} if isinstance(limit, Rate) else {"limit": limit},
        profiles=_profiles(keys, kind, campaign),
        topologies=_members(keys, "topologies", campaign.topologies),
        frames=_choose(keys, "frames", [each.name for each in campaign.frames]),
        factors=_factors(keys, campaign),
        streams=_streams(keys, campaign),
    )


def _require_ratio(limit: Node, kind: Kind, metric: Metric, campaign: Campaign) -> None:
    if metric.is_share:
        example = "min: 99.9 %" if metric.higher_is_better else "max: 0.1 %"
        raise limit.error(f'cannot be set for {metric.name}, which is often {metric.ideal:g} %. Write "{example}".')
    if kind in TO_REFERENCE and kind != (fitting := TO_REFERENCE[metric.gains]):
        raise limit.error(f'would pass {metric.name} however bad it gets. Write "{fitting}".')
    if campaign.repetitions < ROUNDS_FOR_INTERVAL and not (campaign.samples_blocks and metric.unit == "us"):
        raise limit.error(f"is tested on {ROUNDS_FOR_INTERVAL} rounds or more. Raise the repetitions.")


def _profiles(keys: Section, kind: Kind, campaign: Campaign) -> tuple[str, ...]:
    reference, left_out = campaign.profiles[0].name, [f"without {knob}" for knob in campaign.knobs_left_out]
    usual = tuple(each.name for each in campaign.profiles[kind in TO_REFERENCE :] if not each.varies)
    chosen = _members(keys, "profiles", campaign.profiles, left_out) if "profiles" in keys.nodes else usual
    if kind in TO_REFERENCE and (not chosen or reference in chosen):
        raise keys.error(kind, f"compares with the reference, {reference}. Name another under the gate's profiles.")
    return chosen


def _members(
    keys: Section, key: str, things: Sequence[Profile | Topology], others: Sequence[str] = ()
) -> tuple[str, ...]:
    """A sweep's name stands for all of its levels."""
    meant = {name: [name] for name in (*(it.name for it in things), *others)}
    for it in things:
        meant.setdefault(it.family or it.name, []).append(it.name)
    return tuple(dict.fromkeys(name for chosen in _choose(keys, key, meant) for name in meant[chosen]))


def _streams(keys: Section, campaign: Campaign) -> tuple[str, ...]:
    if "streams" in keys.nodes and not campaign.streams:
        raise keys.error("streams", 'cannot be chosen, as the campaign has no "streams". Add that, or remove this.')
    ways, direction = {it.name: it.directions for it in campaign.streams}, keys["direction"]
    chosen = _choose(keys, "streams", ways) if "streams" in keys.nodes else ()
    lacking = [name for name in chosen or ways if direction and direction not in ways[name]]
    if lacking and (chosen or len(lacking) == len(ways)):
        raise keys.error("direction", f"is {direction}, and {lacking[0]} goes only the other way. Remove it.")
    return chosen


def _factors(keys: Section, campaign: Campaign) -> dict[str, tuple[str, ...]]:
    found: dict[str, tuple[str, ...]] = {}
    for factor, (plural, source, _) in _FACTORS.items():
        for key in (key for key in dict.fromkeys((plural, factor)) if key in keys.nodes):
            node, metric = keys.nodes[key], keys["metric"]
            if factor in found:
                raise node.error(f'says what "{plural}" does. Keep one of the two.')
            if factor == "load" and metric.unit == "pps":
                raise node.error(f"is a share of the NDR, and {metric.name} has none. Remove it.")
            if not (levels := [case.factors[factor] for case in campaign.cases if factor in case.factors]):
                fix = "to choose from. Add that, or remove this"
                raise node.error(f'cannot be chosen, as the campaign has no "{source}" {fix}.')
            found[factor] = _choose(keys, key, levels)
    return found


def _choose(keys: Section, key: str, names: Iterable[str]) -> tuple[str, ...]:
    """All, unless the gate names some. The key's form turns another spelling, such as 256B, into the campaign's."""
    known = {name.lower(): name for name in names}

    def read(node: Node) -> str:
        usual = node.text() if node.text().lower() in known else keys.options[key].form.read(node, keys)[0]
        return node.parsed(lambda _: values.one_of(known)(usual))

    return tuple(dict.fromkeys(map(read, keys.nodes[key].items()) if key in keys.nodes else known.values()))


def _levels(factor: str, spelling: Form) -> Option:
    """A WAN's factor of this name has levels of any text."""
    level = Form(values.ANY_TEXT, lambda node, keys: (_TEXT if keys["campaign"].wan else spelling).read(node, keys))
    return Option(listed(level), f"The levels of {factor} that it covers. Default: all.")


def _absolute(node: Node, keys: Section) -> object:
    metric: Metric = keys["metric"]
    if metric.unit == "us":
        return node.parsed(_fall_us if metric.higher_is_better else parse_microseconds)
    if metric.unit == "score":
        return values.number(*_SCORES[metric.name]).read(node, keys)
    return (values.percent(0, 100) if metric.is_share else values.RATE).read(node, keys)


def _slowdown(node: Node, keys: Section) -> object:
    gains = keys["metric"].gains
    return 1 - values.share(0, 99).read(node, keys) if gains else 1 + values.share(0, 999).read(node, keys)


def _fall_us(text: str) -> float:
    if not text.startswith("-"):
        raise ValueError(f'cannot be "{text}", as a fall in delay is below zero. Write it like "-500 us".')
    return -parse_microseconds(text[1:])


_TEXT = scalar(values.ANY_TEXT, str)
_TOPOLOGY = _TEXT.then(lambda text: short_name(text) or text)
_FRAME = scalar(values.ANY_TEXT, lambda text: parse_frame(text).name)
_METRIC = scalar(
    any_of({"enum": list(METRICS)}, pattern(any_case("|".join(METRICS)).replace("_", "[-_. ]"))),
    lambda text: values.one_of(METRICS)(re.sub("[ .-]", "_", text)),
)
_PERCENT = values.percent(0, 100).schema
_AMOUNT = any_of(values.DELAY.schema, _PERCENT, values.RATE.schema, values.RATIO.schema, pattern(f"-{NUMBER}\\S+"))
_OPTIONS = {
    "metric": Option(_METRIC, "The name of the metric.", required=True),
    "max": Option(
        Form(_AMOUNT, _absolute),
        "The most that each stream's pooled figure may be: a time in ns, us, ms or s, a share in %, a plain "
        "score, or a rate.",
    ),
    "min": Option(Form(_AMOUNT, _absolute), "The least that it may be, in the same units."),
    "max_ratio": Option(values.RATIO, "A limit on a time's ratio to the reference profile."),
    "min_ratio": Option(values.RATIO, "A limit on a rate's or a score's ratio to the reference profile."),
    "max_slowdown": Option(
        Form(_PERCENT, _slowdown),
        "A limit on a time's rise, or a rate's or a score's fall, since the accepted run. Only this catches "
        "both profiles slowing together.",
    ),
    "direction": Option(values.words(*DIRECTIONS), "The direction that it covers. Default: the worse of the two."),
    "streams": Option(
        listed(_TEXT.then(lambda name: name.replace("-", "_"))),
        "The streams that it covers. Default: the worst of all.",
    ),
    "profiles": Option(
        listed(_TEXT), "The profiles that it covers. Default: all except an A/A control and those of an ablation."
    ),
    "topologies": Option(listed(_TOPOLOGY), "The topologies that it covers. Default: all."),
    "frames": Option(listed(_FRAME), "The frame profiles that it covers. Default: all."),
    # A campaign lists them in the plural, and a report names one in the singular.
    **{key: _levels(factor, form) for factor, (plural, _, form) in _FACTORS.items() for key in (plural, factor)},
}
GATES = listed(section(_OPTIONS).then(_gate))
