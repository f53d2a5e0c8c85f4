"""Parsers for a campaign file's single values. Each raises ValueError with the cause and the fix."""

import re
from collections.abc import Callable, Mapping
from typing import TypeVar

from vcpe.spec.units import parse_seconds
from vcpe.text import suggest

SECONDS_MAX = 30 * 86400
NAME_LENGTH_MAX = 80

BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

T = TypeVar("T")


def one_of(choices: Mapping[str, T]) -> Callable[[str], T]:
    def parse(text: str) -> T:
        if text.lower() not in choices:
            raise ValueError(f'cannot be "{text}". {suggest(text.lower(), choices)}')
        return choices[text.lower()]

    return parse


boolean = one_of(BOOLEANS)


def integer(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not re.fullmatch(r"[0-9]{1,18}", text) or not low <= int(text) <= high:
            raise ValueError(f'cannot be "{text}". Give a whole number from {low} to {high}.')
        return int(text)

    return parse


def percent(low: float, high: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        match = re.fullmatch(r"([0-9]{1,3}(?:\.[0-9]{1,9})?)\s*%|0", text)
        if not match or not low <= float(match[1] or 0) <= high:
            raise ValueError(f'cannot be "{text}". Give {low:g} % to {high:g} %, with the % sign.')
        return float(match[1] or 0)

    return parse


def share(low_percent: float, high_percent: float) -> Callable[[str], float]:
    return lambda text: percent(low_percent, high_percent)(text) / 100


def number(low: float, high: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,9})?", text) or not low <= float(text) <= high:
            raise ValueError(f'cannot be "{text}". Give a plain number from {low:g} to {high:g}.')
        return float(text)

    return parse


def ratio(text: str) -> float:
    if not re.fullmatch(r"[0-9]{1,4}(\.[0-9]{1,9})?|\.[0-9]{1,9}", text) or not float(text):
        raise ValueError(f'cannot be "{text}". Give a plain number above zero: 0.5 is half of the reference.')
    return float(text)


def sampling(text: str) -> float:
    """The period, and 0 for none."""
    if text.lower() in BOOLEANS:
        return float(BOOLEANS[text.lower()])
    if (value := seconds(text)) and not 0.05 <= value <= 60:
        raise ValueError(f'cannot be "{text}". Give 50 ms to 1 min, or off.')
    return value


def seconds(text: str) -> float:
    value = parse_seconds(text)
    if value > SECONDS_MAX:
        raise ValueError(f'"{text}" is too long. The limit is {SECONDS_MAX // 86400} days.')
    return value


def drain(text: str) -> float:
    if (value := seconds(text)) < 0.05:
        raise ValueError(f'"{text}" would count frames still on their way as lost. Give 50 ms or more.')
    return value


def name(text: str, length_max: int = NAME_LENGTH_MAX) -> str:
    if len(text) > length_max or re.search("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]", text):
        raise ValueError(f"must be one line of at most {length_max} characters, none of them a control character.")
    return text
