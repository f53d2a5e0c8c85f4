"""Gates: the limits that a campaign file sets on its results."""

import re
from collections.abc import Callable, Sequence
from typing import Literal, get_args

from vcpe.campaign import values
from vcpe.campaign.document import Keys, Node
from vcpe.campaign.profiles import Profile
from vcpe.campaign.topology import Topology, parse_topology
from vcpe.campaign.units import Frame, parse_frame, parse_microseconds
from vcpe.model import Model

Metric = Literal["latency_mean", "latency_p50", "latency_p99", "latency_max", "jitter_mean", "jitter_p99", "jitter_max"]
Kind = Literal["max", "max_ratio", "max_slowdown"]
METRICS: tuple[Metric, ...] = get_args(Metric)
ROUNDS_FOR_INTERVAL = 3

_KINDS: tuple[Kind, ...] = get_args(Kind)


class Gate(Model):
    metric: Metric | Literal["loss"]
    kind: Kind
    limit: float  # microseconds, or percent of loss; for the other two kinds, a ratio
    profiles: tuple[str, ...]
    topologies: tuple[str, ...]
    frames: tuple[str, ...]


def read_gate(
    node: Node, profiles: Sequence[Profile], topologies: Sequence[Topology], frames: Sequence[Frame], samples: int
) -> Gate:
    keys = node.mapping(("metric", *_KINDS, "profiles", "topologies", "frames"), required=["metric"])
    names = values.one_of({name: name for name in (*METRICS, "loss")})
    metric = keys["metric"].parsed(lambda text: names(re.sub("[ -]", "_", text)))
    given = [kind for kind in _KINDS if kind in keys]
    if len(given) != 1:
        raise node.error(f"needs exactly one limit in each gate. Give one of: {', '.join(_KINDS)}.")
    kind, limit = given[0], keys[given[0]]
    if kind != "max" and metric == "loss":
        raise limit.error('cannot be set for loss, which is often zero. Write "max: 0.1 %".')
    if kind != "max" and samples < ROUNDS_FOR_INTERVAL:
        raise limit.error(f"is tested on {ROUNDS_FOR_INTERVAL} rounds or more. Raise the repetitions.")
    is_ratio = kind == "max_ratio"
    usual = [each.name for each in profiles[is_ratio:] if not each.varies]
    chosen = _choose(keys, "profiles", [each.name for each in profiles], str) or usual
    if is_ratio and (not chosen or profiles[0].name in chosen):
        raise limit.error(f"compares with the reference, {profiles[0].name}. Name another under the gate's profiles.")
    every_topology, every_frame = [each.name for each in topologies], [each.name for each in frames]
    return Gate.model_validate(
        {
            **{"metric": metric, "kind": kind, "limit": limit.parsed(_limit_parser(kind, metric)), "profiles": chosen},
            "topologies": _choose(keys, "topologies", every_topology, lambda text: parse_topology(text).name)
            or every_topology,
            "frames": _choose(keys, "frames", every_frame, lambda text: parse_frame(text).name) or every_frame,
        }
    )


def _choose(keys: Keys, key: str, names: list[str], usual_name: Callable[[str], str]) -> list[str]:
    """`usual_name` turns another spelling, such as 256B, into the campaign's."""
    known = {name.lower(): name for name in names}

    def parse(text: str) -> str:
        return known.get(text.lower()) or values.one_of(known)(usual_name(text))

    return [item.parsed(parse) for item in keys[key].items()] if key in keys else []


def _limit_parser(kind: Kind, metric: str) -> Callable[[str], float]:
    if kind == "max_ratio":
        return values.ratio
    if kind == "max_slowdown":
        return lambda text: 1 + values.percent(0, 999)(text) / 100
    return values.percent(0, 100) if metric == "loss" else parse_microseconds
