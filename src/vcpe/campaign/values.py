"""Parsers for a campaign file's single values. Each raises ValueError with the cause and the mend."""

import re
from collections.abc import Callable, Mapping
from typing import TypeVar

from vcpe.campaign.units import parse_seconds
from vcpe.text import suggest

SECONDS_MAX = 30 * 86400
NAME_LENGTH_MAX = 80

T = TypeVar("T")


def one_of(choices: Mapping[str, T]) -> Callable[[str], T]:
    def parse(text: str) -> T:
        if text.lower() not in choices:
            raise ValueError(f'cannot be "{text}". {suggest(text.lower(), choices)}')
        return choices[text.lower()]

    return parse


def integer(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not re.fullmatch(r"[0-9]{1,18}", text) or not low <= int(text) <= high:
            raise ValueError(f'cannot be "{text}". Give a whole number from {low} to {high}.')
        return int(text)

    return parse


def share(low_percent: float, high_percent: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        match = re.fullmatch(r"([0-9]{1,3}(?:\.[0-9]{1,3})?)\s*%", text)
        if not match or not low_percent <= float(match[1]) <= high_percent:
            raise ValueError(f'cannot be "{text}". Give {low_percent:g} % to {high_percent:g} %, with the % sign.')
        return float(match[1]) / 100

    return parse


def seconds(text: str) -> float:
    value = parse_seconds(text)
    if value > SECONDS_MAX:
        raise ValueError(f'"{text}" is too long. The limit is {SECONDS_MAX // 86400} days.')
    return value


def drain(text: str) -> float:
    if (value := seconds(text)) < 0.05:
        raise ValueError(f'"{text}" would count frames still on their way as lost. Give 50 ms or more.')
    return value


def name(text: str) -> str:
    if len(text) > NAME_LENGTH_MAX or re.search("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]", text):
        raise ValueError(f"must be one line of at most {NAME_LENGTH_MAX} characters, none of them a control character.")
    return text
