"""The forms of a campaign file's single values. Each parser raises ValueError with the cause and the fix."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from vcpe.spec import units
from vcpe.spec.options import Form, Schema, any_of
from vcpe.text import suggest

SECONDS_MAX = 30 * 86400
NAME_LENGTH_MAX = 80

BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
ANY_TEXT = {"type": ["string", "number"]}

T = TypeVar("T")


def scalar(schema: Schema, parse: Callable[[str], object]) -> Form:
    return Form(schema, lambda node, _: node.parsed(parse))


def any_case(regex: str) -> str:
    """JSON Schema's patterns have no flag for it. No letter of `regex` may stand in brackets."""
    return re.sub(r"(?<!\\)[a-z]", lambda found: f"[{found[0]}{found[0].upper()}]", regex)


def pattern(regex: str, *examples: str) -> Schema:
    fix = {"patternErrorMessage": f"Write it like {' or '.join(examples)}.", "examples": examples} if examples else {}
    return {"type": "string", "pattern": f"^({regex})$", **fix}


def _amount(title: str, known: Iterable[str], *examples: str) -> Schema:
    with_unit = pattern(units.NUMBER + f"({any_case('|'.join(known))})", *examples)
    return any_of(with_unit | {"title": title}, {"enum": [0, "0"]})


def one_of(choices: Mapping[str, T]) -> Callable[[str], T]:
    def parse(text: str) -> T:
        if text.lower() not in choices:
            raise ValueError(f'cannot be "{text}". {suggest(text.lower(), choices)}')
        return choices[text.lower()]

    return parse


def words(*known: str) -> Form:
    """An editor completes from the enum."""
    return scalar(any_of({"enum": known}, pattern(any_case("|".join(known)))), one_of({it: it for it in known}))


def _bounded(schema: Schema, regex: str, convert: Callable[[str], float], low: float, high: float, fix: str) -> Form:
    def parse(text: str) -> float:
        if not re.fullmatch(regex, text) or not low <= (value := convert(text.removesuffix("%").strip())) <= high:
            raise ValueError(f'cannot be "{text}". Give {fix}.')
        return value

    return scalar(schema, parse)


def integer(low: int, high: int) -> Form:
    schema = any_of({"type": "integer", "minimum": low, "maximum": high}, pattern("[0-9]+"))
    return _bounded(schema, "[0-9]{1,18}", int, low, high, f"a whole number from {low} to {high}")


def power_of_two(low: int, high: int) -> Form:
    def parse(text: str) -> int:
        if not (re.fullmatch("[0-9]{1,9}", text) and low <= (count := int(text)) <= high):
            raise ValueError(f'cannot be "{text}". Give a power of two from {low} to {high}.')
        if count.bit_count() != 1:
            below = 1 << count.bit_length() - 1
            raise ValueError(f"must be a power of two, as DPDK takes no other. Give {below} or {2 * below}.")
        return count

    return scalar(integer(low, high).schema, parse)


def percent(low: float, high: float) -> Form:
    fix = f"{low:g} % to {high:g} %, with the % sign"
    return _bounded(_amount("a percentage", ["%"], "1 %"), r"[0-9]{1,3}(\.[0-9]{1,9})?\s*%|0", float, low, high, fix)


def share(low_percent: float, high_percent: float) -> Form:
    return percent(low_percent, high_percent).then(lambda found: found / 100)


def number(low: float, high: float) -> Form:
    fix = f"a plain number from {low:g} to {high:g}"
    return _bounded(RATIO.schema, r"[0-9]{1,9}(\.[0-9]{1,9})?", float, low, high, fix)


def _ratio(text: str) -> float:
    if not re.fullmatch(r"[0-9]{1,4}(\.[0-9]{1,9})?|\.[0-9]{1,9}", text) or not float(text):
        raise ValueError(f'cannot be "{text}". Give a plain number above zero: 0.5 is half of the reference.')
    return float(text)


def _seconds(text: str) -> float:
    if (value := units.parse_seconds(text)) > SECONDS_MAX:
        raise ValueError(f'"{text}" is too long. The limit is {SECONDS_MAX // 86400} days.')
    return value


def _drain(text: str) -> float:
    if (value := _seconds(text)) < 0.05:
        raise ValueError(f'"{text}" would count frames still on their way as lost. Give 50 ms or more.')
    return value


def name(text: str, length_max: int = NAME_LENGTH_MAX) -> str:
    if len(text) > length_max or re.search("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]", text):
        raise ValueError(f"must be one line of at most {length_max} characters, none of them a control character.")
    return text


def _dscp(text: str) -> int:
    if re.fullmatch("[0-9]{1,2}", text) and int(text) < 64:
        return int(text)
    if text.lower() not in _DSCPS:
        raise ValueError(f'cannot be "{text}". Give a whole number from 0 to 63, or a name such as EF, AF41 or CS1.')
    return _DSCPS[text.lower()]


_DSCPS = {
    **{"be": 0, "ef": units.DSCP_EF},
    **{f"cs{level}": 8 * level for level in range(8)},
    **{f"af{level}{drop}": 8 * level + 2 * drop for level in range(1, 5) for drop in range(1, 4)},
}
DSCP = scalar(any_of(*integer(0, 63).schema["anyOf"], pattern(any_case("|".join(_DSCPS)), "EF", "AF41")), _dscp)
NAME = scalar(ANY_TEXT, name)
BOOLEAN = scalar(any_of({"type": "boolean"}, pattern(any_case("|".join(BOOLEANS)))), one_of(BOOLEANS))
RATIO = scalar(any_of({"type": "number"}, pattern(units.NUMBER)), _ratio)
TIME = scalar(_amount("a time", units.SECONDS, "20 s", "5 min"), _seconds)
DRAIN = scalar(TIME.schema, _drain)
_DELAY_UNITS = (*units.MICROSECONDS, "\N{MICRO SIGN}s", "\N{GREEK SMALL LETTER MU}s")
DELAY = scalar(_amount("a time", _DELAY_UNITS, "500 us", "5 ms"), units.parse_microseconds)
_RATE = units.NUMBER + f"(?!{units.BYTE_RATE}$)" + any_case(f"({units.RATE_UNIT}|calls?)")
RATE = scalar(pattern(_RATE, "10 Mbps", "2000 pps", "30 calls") | {"title": "a rate"}, units.parse_rate)
_BIT_RATE = units.NUMBER + f"(?!{units.BYTE_RATE}$)" + any_case(units.BIT_RATE_UNIT)
BIT_RATE_SCHEMA = pattern(_BIT_RATE, "10 Mbps") | {"title": "a bit rate"}
