"""Reading a campaign file's factors, and the keys that each combination of their levels gives."""

import dataclasses
import itertools
import math
from collections.abc import Iterator

from vcpe.spec import values
from vcpe.spec.document import Keys, Node
from vcpe.spec.options import Option, Section, listed, section
from vcpe.spec.wan.names import by_name, milliseconds, or_off
from vcpe.spec.wan.read_flows import FLOWS
from vcpe.spec.wan.read_network import CLASSES, PATHS

SCENARIOS_MAX = 500


def _probe_period_ms(text: str) -> int:
    if not ((period_ms := milliseconds(text)).is_integer() and 1 <= period_ms <= 1000):
        raise ValueError("must be whole milliseconds, from 1 ms to 1 s. Change it, or turn it off.")
    return int(period_ms)


def _levels(sections: tuple[Section, ...]) -> dict[str, Keys]:
    levels: dict[str, Keys] = {}
    for level in sections:
        if level["name"] in levels:
            raise level.error("name", f"is that of another level of {level.node.key}. Give each its own.")
        levels[level["name"]] = {key: node for key, node in level.nodes.items() if key in SCENARIO}
    return levels


# What a level may change.
SCENARIO = {
    "flows": Option(FLOWS, "The flows, by name. The first is UDP, and gives a cell its figures."),
    "classes": Option(CLASSES, "DiffServ classes, by name."),
    "paths": Option(PATHS, "Label-switched paths, by name."),
    "probes": Option(or_off(values.scalar(values.DELAY.schema, _probe_period_ms)), "The period of BFD on every link."),
    "placement": Option(values.words("optimal", "greedy"), "How flows with path: auto get their paths.", "optimal"),
}
_LEVEL = section({"name": Option(values.NAME, "Its name in the report.", required=True), **SCENARIO})
FACTORS = by_name(listed(_LEVEL).then(_levels), 8)


def count_cases(keys: Keys) -> int:
    """Without reading any of them, so that a limit need not wait for their placements."""
    factors = FACTORS.read(keys["factors"], {}) if "factors" in keys else {}
    if (count := math.prod(map(len, factors.values()))) > SCENARIOS_MAX:
        raise keys["factors"].error(f"combine to {count:,} cases; the limit is {SCENARIOS_MAX}. Split the campaign.")
    return count


def _merged(base: Node | None, change: Node) -> Node:
    if base is None or not (isinstance(base.value, dict) and isinstance(change.value, dict)):
        return change
    changed = {key: _merged(base.value.get(key), member) for key, member in change.value.items()}
    return dataclasses.replace(base, value=base.value | changed)


def combinations(keys: Section) -> Iterator[tuple[dict[str, str], Section]]:
    factors = keys["factors"] or {}
    for chosen in itertools.product(*(levels.items() for levels in factors.values())):
        own = {key: node for key, node in keys.nodes.items() if key in SCENARIO}
        for key, change in (change for _, level in chosen for change in level.items()):
            own[key] = _merged(own.get(key), change)
        names = dict(zip(factors, (name for name, _ in chosen), strict=True))
        yield names, Section(dataclasses.replace(keys.node, value=own), SCENARIO, keys)
