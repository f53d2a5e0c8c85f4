"""What the readers of a WAN's keys share: names, references to them, and amounts."""

import functools
import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from vcpe.resources import manual
from vcpe.spec import values
from vcpe.spec.document import Keys, Node
from vcpe.spec.units import parse_microseconds, parse_rate
from vcpe.text import suggest

AUTO = "auto"  # as a flow's path

T = TypeVar("T")


@functools.cache
def name(text: str) -> str:
    """As a key of the file is read: in any letter case, and with a dash for an underscore."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,31}", text):
        raise ValueError(f'"{text}" is no name. Use up to 32 letters, digits, dashes and underscores.')
    if _means_off(text):
        raise ValueError(f'"{text}" is no name, since it turns a thing off. Choose another.')
    return text.lower().replace("-", "_")


def reference(kind: str, known: Iterable[str]) -> Callable[[str], str]:
    names = list(known)

    def parse(text: str) -> str:
        if (found := name(text)) not in names:
            fix = suggest(found, names) if names else "Define it."
            raise ValueError(f'names "{text}", which is no {kind}. {fix}')
        return found

    return parse


def members(node: Node | None, most: int) -> dict[str, Node]:
    """Things by name. One that is set to off is left out, which lets a factor's level remove it."""
    if node is None:
        return {}
    if not isinstance(node.value, dict):
        raise node.error(f'must be lines of "name: ...". See {manual("wan")}.')
    if len(node.value) > most:
        raise node.error(f"has {len(node.value)} entries; the limit is {most}. Remove some.")
    for key, member in node.value.items():
        Node(member.file, member.line, node.key, key).parsed(name)
    return {key: member for key, member in node.value.items() if not _is_off(member)}


def _means_off(text: str) -> bool:
    return values.BOOLEANS.get(text.lower()) is False


def _is_off(node: Node) -> bool:
    return isinstance(node.value, str) and _means_off(node.value)


def optional(keys: Keys, key: str, parse: Callable[[str], T]) -> T | None:
    """For what one can do without, so that a factor's level can take it back by setting it to off."""
    return keys[key].parsed(parse) if key in keys and not _is_off(keys[key]) else None


def bits_per_second(text: str) -> float:
    rate = parse_rate(text)
    if rate.unit != "bps" or not 1e4 <= rate.value <= 1e9:
        raise ValueError(f'cannot be "{text}". Give 10 kbit/s to 1 Gbit/s.')
    return rate.value


def milliseconds(text: str) -> float:
    if (value := parse_microseconds(text) / 1000) > 1000 * values.SECONDS_MAX:
        raise ValueError('is too long. Write it like "5 ms".')
    return value


def payload_bytes(low: int, high: int) -> Callable[[str], int]:
    return lambda text: values.integer(low, high)(re.sub(r"(?i)\s*(b|bytes?)$", "", text))
