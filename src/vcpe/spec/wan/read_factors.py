"""Reading a campaign file's factors, and the keys that each combination of their levels gives."""

import dataclasses
import itertools
import math
from collections.abc import Iterator

from vcpe.spec import values
from vcpe.spec.document import Keys, Node
from vcpe.spec.wan.names import members

SCENARIO_KEYS = ("flows", "classes", "paths", "probes", "placement")
SCENARIOS_MAX = 500


def _levels(keys: Keys) -> dict[str, dict[str, Keys]]:
    """By factor, and by name."""
    factors: dict[str, dict[str, Keys]] = {}
    for factor, node in members(keys.get("factors"), 8).items():
        levels = factors.setdefault(factor, {})
        for level in (item.mapping(("name", *SCENARIO_KEYS), ["name"]) for item in node.items()):
            if levels.setdefault(level["name"].parsed(values.name), level) is not level:
                raise level["name"].error(f"is that of another level of {factor}. Give each its own.")
    return factors


def count_cases(keys: Keys) -> int:
    """Without reading any of them, so that a limit need not wait for their placements."""
    if (count := math.prod(map(len, _levels(keys).values()))) > SCENARIOS_MAX:
        raise keys["factors"].error(f"combine to {count:,} cases; the limit is {SCENARIOS_MAX}. Split the campaign.")
    return count


def _merged(base: Node | None, change: Node) -> Node:
    if base is None or not (isinstance(base.value, dict) and isinstance(change.value, dict)):
        return change
    changed = {key: _merged(base.value.get(key), member) for key, member in change.value.items()}
    return dataclasses.replace(base, value=base.value | changed)


def combinations(keys: Keys) -> Iterator[tuple[dict[str, str], Keys]]:
    count_cases(keys)
    factors = _levels(keys)
    for chosen in itertools.product(*(levels.items() for levels in factors.values())):
        own = dict(keys)
        for key, change in (change for _, level in chosen for change in level.items()):
            own[key] = _merged(own.get(key), change)
        yield dict(zip(factors, (label for label, _ in chosen), strict=True)), own
