"""Sweeps: where a file lists several values for a key, each is a level that is measured."""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence

from vcpe.model import Model
from vcpe.spec.document import Node
from vcpe.spec.options import Form, Section, refuse_commas
from vcpe.spec.units import Rate

COMBINATIONS_MAX = 1000
_TYPED = str.maketrans({" ": "", ",": "", "µ": "u"})

KeyPath = tuple[str | int, ...]


class Level(Model):
    axis: str  # the key that was swept
    text: str
    value: float | None = None  # None for a word
    unit: str = ""

    @classmethod
    def of(cls, axis: str, value: object, unit: str = "") -> "Level":
        if isinstance(value, Rate):
            amount, unit = (value.value / 1e6, "Mbit/s") if value.unit == "bps" else (value.value, value.unit)
            return cls(axis=axis, text=str(value), value=amount, unit=unit)
        if isinstance(value, bool):
            return cls(axis=axis, text="on" if value else "off")
        if isinstance(value, int):
            return cls(axis=axis, text=f"{value} {unit}".rstrip(), value=value, unit=unit)
        return cls(axis=axis, text=str(value))


def levels_text(levels: Sequence[Level]) -> str:
    """Without commas, and in ASCII, so that it is easily typed in a list."""
    return " ".join(f"{it.axis}={it.text.translate(_TYPED)}" for it in levels)


def read_levels(node: Node, form: Form, keys: Section | Mapping[str, object]) -> list[object]:
    found = [form.read(it, keys) for it in refuse_commas(node).items()]
    if len(set(map(str, found))) < len(found):
        raise node.error("lists one twice. Keep one.")
    return found


def limit_combinations(node: Node, counts: Sequence[int]) -> None:
    if (count := math.prod(counts)) > COMBINATIONS_MAX:
        raise node.error(f"has {count:,} combinations; the limit is {COMBINATIONS_MAX:,}. List fewer.")


def _lists(node: Node, keys: Mapping[str, Form], path: KeyPath = ()) -> Iterator[tuple[KeyPath, Node]]:
    if node.key in keys and path and path[-1] == node.key and isinstance(node.value, list):
        yield path, node
    elif not isinstance(node.value, str):
        for step, child in node.value.items() if isinstance(node.value, dict) else enumerate(node.value):
            yield from _lists(child, keys, (*path, step))


def _replaced(node: Node, chosen: Mapping[KeyPath, Node], path: KeyPath = ()) -> Node:
    if path in chosen or isinstance(node.value, str):
        return chosen.get(path, node)
    if isinstance(node.value, dict):
        return dataclasses.replace(node, value={k: _replaced(it, chosen, (*path, k)) for k, it in node.value.items()})
    return dataclasses.replace(node, value=[_replaced(it, chosen, (*path, at)) for at, it in enumerate(node.value)])


def _axis(path: KeyPath, every: Sequence[KeyPath]) -> str:
    """A key has the name of what it is under before its own, and that thing's place too if two are alike."""
    steps = [str(step + 1 if isinstance(step, int) else step) for step in path]
    if path[-1] == "rules" and sum(other[-1] == "rules" for other in every) == 1:
        return "rules"
    return ".".join(steps[-2:] if sum(other[-2:] == path[-2:] for other in every) == 1 else steps[-3:])


def combinations(node: Node, keys: Mapping[str, Form]) -> list[tuple[Node, tuple[Level, ...]]]:
    """The node once for each choice of one value from every list that one of these keys has in it."""
    lists = dict(_lists(node, keys))
    limit_combinations(node, [len(it.items()) for it in lists.values()])
    axes = [
        [
            (item, Level.of(_axis(path, list(lists)), value))
            for item, value in zip(it.items(), read_levels(it, keys[it.key], {}), strict=True)
        ]
        for path, it in lists.items()
    ]
    return [
        (
            _replaced(node, {path: item for path, (item, _) in zip(lists, chosen, strict=True)}),
            tuple(level for (_, level), axis in zip(chosen, axes, strict=True) if len(axis) > 1),
        )
        for chosen in itertools.product(*axes)
    ]
