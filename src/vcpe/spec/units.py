"""Durations, rates and frame profiles as people write them."""

import functools
import re
import statistics
from typing import Literal

from vcpe.model import Model

WIRE_OVERHEAD_BYTES = 20
HEADER_AND_FCS_BYTES = 18  # what a frame has beyond its MTU
USUAL_MTU = 1500
FRAME_BYTES = range(64, 1518 + 1)
LONGEST_ON_WIRE_BYTES = FRAME_BYTES[-1] + WIRE_OVERHEAD_BYTES
GENOME_LENGTH_MAX = 64
DSCP_EF = 46
# 20 ms of G.711 in RTP, UDP, IPv4 and Ethernet.
G711_BYTES, CALL_PPS = 160 + 12 + 8 + 20 + 18, 50
IPV6_GROWTH_BYTES = 20

# Spread out, so that the large frames do not come as a burst.
_IMIX = (64, 594, 64, 64, 594, 64, 1518, 64, 594, 64, 594, 64)
_GENOME = dict(zip("abcdefg", (64, 128, 256, 512, 1024, 1280, 1518), strict=True))
SECONDS = {
    **dict.fromkeys(["ms", "msec", "millisecond", "milliseconds"], 0.001),
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], 60),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], 3600),
}
MICROSECONDS = {"ns": 1e-3, "us": 1, "usec": 1, "ms": 1e3, "msec": 1e3, "s": 1e6}
NUMBER = r"([0-9]+\.?[0-9]*|\.[0-9]+)\s*"
BYTE_RATE = r"[kKmMgG]?B(ps|/s|/S|/sec)"
_BITS = r"(bps|b/s|b/sec|bits?(?:/s|/sec|ps)?)"
BIT_RATE_UNIT = f"(k|m|g)?{_BITS}"
RATE_UNIT = f"(k|m|g)?(?:{_BITS}|pps|fps|frames/s)"
_PREFIXES = {None: 1.0, "k": 1e3, "m": 1e6, "g": 1e9}

RateUnit = Literal["pps", "bps", "calls"]


class Rate(Model):
    """A load in one direction: frames a second, bits a second at layer 1, or voice calls."""

    value: float
    unit: RateUnit

    def pps(self, frame: "Frame") -> float:
        if self.unit != "bps":
            return self.value * (CALL_PPS if self.unit == "calls" else 1)
        return self.value / (8 * (statistics.fmean(frame.sizes) + WIRE_OVERHEAD_BYTES))

    def __str__(self) -> str:
        return f"{self.value:,.10g} {self.unit}" if self.unit != "bps" else f"{self.value / 1e6:g} Mbit/s"


class Frame(Model):
    """A frame profile: sizes with the FCS, sent in turn."""

    name: str
    sizes: tuple[int, ...]
    offsets_ns: tuple[int, ...] = ()  # of a capture: when each is sent

    @property
    def own_pps(self) -> float | None:
        """A capture repeats after one more of its mean gaps."""
        return (len(self.offsets_ns) - 1) * 1e9 / self.offsets_ns[-1] if self.offsets_ns else None

    @functools.cached_property
    def replay(self) -> str:
        return f"sizes={':'.join(map(str, self.sizes))},at={':'.join(map(str, self.offsets_ns))}"


def smallest_frame_bytes(ip: int) -> int:
    """With room for the tester's signature."""
    return FRAME_BYTES[0] + IPV6_GROWTH_BYTES * (ip == 6)


def _split(text: str, example: str) -> tuple[float, str]:
    match = re.fullmatch(NUMBER + "([a-zA-Z/]*)", text.strip())
    if not match:
        raise ValueError(f'"{text}" is not a plain positive number and a unit. Write it like "{example}".')
    return float(match[1]), match[2]


def parse_seconds(text: str) -> float:
    value, unit = _split(text, "20 s")
    if not unit and value == 0:
        return 0.0
    if not unit:
        raise ValueError(f'"{text}" has no unit. Write "{text} s" or "{text} min".')
    if unit.lower() not in SECONDS:
        raise ValueError(f'"{text}" has an unknown unit. Use ms, s, min or h.')
    return value * SECONDS[unit.lower()]


def parse_microseconds(text: str) -> float:
    value, unit = _split(re.sub("[\N{MICRO SIGN}\N{GREEK SMALL LETTER MU}]", "u", text), "500 us")
    if not unit:
        raise ValueError(f'"{text}" has no unit. Write "{text} us" or "{text} ms".')
    if unit.lower() not in MICROSECONDS:
        raise ValueError(f'"{text}" has an unknown unit. Use ns, us, ms or s.')
    return value * MICROSECONDS[unit.lower()]


def parse_rate(text: str) -> Rate:
    value, unit = _split(text, "10 Mbps")
    if not unit:
        raise ValueError(f'"{text}" has no unit. Write "{text} Mbps" or "{text} pps".')
    if value == 0:
        raise ValueError(f'"{text}" sends nothing. Give a rate above zero.')
    if re.fullmatch(BYTE_RATE, unit):
        raise ValueError(f'"{text}" may mean bytes or bits. Write it in bits, like "{value:g} Mbit/s".')
    if re.fullmatch(r"[1-9][0-9]{0,2}\.[0-9]{3}\s*(pps|fps|frames/s)", text.strip().lower()):
        raise ValueError(f'"{text}" may have a decimal point or a thousands mark. Leave the mark out, or add a zero.')
    if unit.lower() in ("call", "calls") and value.is_integer():
        return Rate(value=value, unit="calls")
    match = re.fullmatch(RATE_UNIT, unit.lower())
    if not match:
        raise ValueError(f'"{text}" has an unknown unit. Use kbps, Mbps, Gbps, pps, kpps, Mpps or whole calls.')
    return Rate(value=value * _PREFIXES[match[1]], unit="bps" if match[2] else "pps")


def parse_frame(text: str) -> Frame:
    word = text.strip().lower()
    if word == "imix":
        return Frame(name=word, sizes=_IMIX)
    if word in ("g711", "g.711"):
        return Frame(name="g711", sizes=(G711_BYTES,))
    if re.fullmatch(f"[a-g]{{1,{GENOME_LENGTH_MAX}}}", word):
        return Frame(name=word, sizes=tuple(_GENOME[letter] for letter in word))
    match = re.fullmatch(r"([0-9]{1,9})\s*(b|bytes?)?", word)
    if not match:
        raise ValueError(
            f'"{text}" is no frame profile. Write a size such as 256, imix, g711, a genome such as aaafg, or a .pcap.'
        )
    size = int(match[1])
    if size not in FRAME_BYTES:
        raise ValueError(f'"{text}" is out of range. Give {FRAME_BYTES[0]} to {FRAME_BYTES[-1]} bytes.')
    return Frame(name=str(size), sizes=(size,))
