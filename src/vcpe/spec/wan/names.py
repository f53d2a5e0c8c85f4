"""What the readers of a WAN's keys share: names, references to them, and amounts."""

import dataclasses
import functools
import re
from collections.abc import Callable, Collection
from typing import Any

from vcpe.resources import manual
from vcpe.spec import values
from vcpe.spec.document import Node
from vcpe.spec.options import Form, Options, Section, any_of, none_required, section
from vcpe.spec.units import parse_microseconds, parse_rate
from vcpe.spec.values import any_case, pattern, scalar
from vcpe.text import suggest

AUTO = "auto"  # as a flow's path
_OFF_WORDS = [word for word, on in values.BOOLEANS.items() if not on]
_OFF = any_of({"const": False}, pattern(any_case("|".join(_OFF_WORDS))))


@functools.cache
def _name(text: str) -> str:
    """As a key of the file is read: in any letter case, and with a dash for an underscore."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,31}", text):
        raise ValueError(f'"{text}" is no name. Use up to 32 letters, digits, dashes and underscores.')
    if text.lower() in _OFF_WORDS:
        raise ValueError(f'"{text}" is no name, since it turns a thing off. Choose another.')
    return text.lower().replace("-", "_")


def reference(kind: str, known: Callable[[Section], Collection[str] | None]) -> Form:
    def read(node: Node, keys: Section) -> str:
        if (found := node.parsed(_name)) not in (names := known(keys) or ()):
            fix = suggest(found, names) if names else "Define it."
            raise node.error(f'names "{node.value}", which is no {kind}. {fix}')
        return found

    return Form(values.ANY_TEXT, read)


def by_name(item: Form, most: int) -> Form:
    """One that is set to off is left out, which lets a factor's level remove it."""

    def read(node: Node, keys: Section) -> dict[str, Any]:
        if not isinstance(node.value, dict):
            raise node.error(f'must be lines of "name: ...". See {manual("wan")}.')
        if len(node.value) > most:
            raise node.error(f"has {len(node.value)} entries; the limit is {most}. Remove some.")
        for key, member in node.value.items():
            Node(member.file, member.line, node.key, key).parsed(_name)
        return {key: item.read(member, keys) for key, member in node.value.items() if not _is_off(member)}

    return Form({"type": "object", "additionalProperties": any_of(item.schema, _OFF)}, read)


def _is_off(node: Node) -> bool:
    return isinstance(node.value, str) and node.value.lower() in _OFF_WORDS


def or_off(form: Form, offered: bool = True) -> Form:
    """So that a factor's level can take it back. An editor offers that only where a level has no other way."""
    schema = any_of(form.schema, _OFF) if offered else form.schema
    return Form(schema, lambda node, keys: None if _is_off(node) else form.read(node, keys))


def changeable(options: Options) -> Form:
    """A section of which an editor requires no key, since a factor's level may supply it."""
    return Form(section(none_required(options)).schema, section(options).read)


def _bits_per_second(text: str) -> float:
    rate = parse_rate(text)
    if rate.unit != "bps" or not 1e4 <= rate.value <= 1e9:
        raise ValueError(f'cannot be "{text}". Give 10 kbit/s to 1 Gbit/s.')
    return rate.value


def milliseconds(text: str) -> float:
    if (value := parse_microseconds(text) / 1000) > 1000 * values.SECONDS_MAX:
        raise ValueError('is too long. Write it like "5 ms".')
    return value


def payload_bytes(low: int, high: int) -> Form:
    count, unit = values.integer(low, high), r"\s*(b|bytes?)"
    return Form(
        any_of({"type": "integer"}, pattern(any_case(f"[0-9]+{unit}?"))),
        lambda node, keys: count.read(dataclasses.replace(node, value=re.sub(f"(?i){unit}$", "", node.text())), keys),
    )


NAME = scalar(values.ANY_TEXT, _name)
BPS = scalar(values.BIT_RATE_SCHEMA, _bits_per_second)
MILLISECONDS = scalar(values.DELAY.schema, milliseconds)
