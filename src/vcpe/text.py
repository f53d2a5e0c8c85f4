"""Small pieces of wording that messages and reports share."""

import difflib
import math
import re
from collections.abc import Iterable
from datetime import UTC, datetime

UNKNOWN = "unknown"


def suggest(word: str, known: Iterable[str]) -> str:
    """The fix for an unknown word: the nearest known one, or else all of them."""
    choices = list(known)
    if nearest := difflib.get_close_matches(word, choices, n=1):
        return f'Did you mean "{nearest[0]}"?'
    return f"Use one of: {', '.join(choices)}."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def at_most(words: Iterable[object], most: int) -> list[str]:
    """The first ones, and a count of the rest."""
    every = [str(word) for word in words]
    return [*every[:most], *[f"{len(every) - most:,} more"] * (len(every) > most)]


def listed(words: Iterable[object]) -> str:
    *most, last = [str(word) for word in words]
    return f"{', '.join(most)} and {last}" if most else last


def duration_text(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.3g} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def significant(value: float, digits: int = 3) -> str:
    decimals = digits - 1 - math.floor(math.log10(abs(value))) if value else 0
    return f"{value:,.{max(0, decimals)}f}"


def clock_time(unix_ns: int) -> str:
    return f"{datetime.fromtimestamp(unix_ns / 1e9, UTC):%Y-%m-%d %H:%M:%S.%f}"[:-3]


def markdown_text(value: object) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$#!])", r"\\\1", str(value))


def printable(text: str) -> str:
    """A stranger's text, without what would steer a terminal."""
    return "".join(it if it.isprintable() else "?" for it in text)
