"""Grouping, where the members of a group need not be neighbours."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")
Name = TypeVar("Name")


def grouped(items: Iterable[Item], name: Callable[[Item], Name]) -> dict[Name, list[Item]]:
    groups: dict[Name, list[Item]] = {}
    for item in items:
        groups.setdefault(name(item), []).append(item)
    return groups
