"""The one table of figures that gates limit, comparisons weigh, trends follow and exports list."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from vcpe.text import significant

Unit = Literal["us", "percent", "score", "pps"]

SYMBOLS: dict[Unit, str] = {"us": "µs", "percent": "%", "score": "", "pps": "pps"}
PERCENTILES = {"p50": 50, "p90": 90, "p99": 99, "p99_9": 99.9, "p99_99": 99.99}
_SPREAD = ("mean", *PERCENTILES, "max")
_WORDS = {"min": "minimum", "p50": "median", "max": "maximum"}


@dataclass(frozen=True)
class Metric:
    name: str
    title: str  # as it reads inside a sentence
    unit: Unit
    source: str = ""  # of a time: what was timed
    statistic: str = ""  # and which figure of that
    ideal: float = 0
    higher_is_better: bool = False

    @property
    def is_share(self) -> bool:
        """It is often at its ideal, so two are compared by their difference. Attempts that were set aside count."""
        return self.unit == "percent"

    @property
    def gains(self) -> bool:
        """Whether a ratio above 1 is an improvement."""
        return self.ideal == math.inf

    @property
    def is_extreme(self) -> bool:
        """Whether it is the worst value seen."""
        return self.statistic == ("min" if self.higher_is_better else "max")

    @property
    def is_tail(self) -> bool:
        return self.is_extreme or self.statistic == "pdv" or PERCENTILES.get(self.statistic, 0) >= 99

    def number(self, value: float) -> str:
        """With the digits that tell it from its ideal."""
        if self.unit == "score":
            return f"{value:.{2 if self.name == 'mos' else 1}f}"
        if self.is_share and self.ideal:
            decimals = len(significant(self.ideal - value, 2).partition(".")[2]) if value != self.ideal else 0
            return f"{value:.{decimals}f}"
        return significant(value)

    def text(self, value: float) -> str:
        return f"{self.number(value)} {SYMBOLS[self.unit]}".rstrip()

    def worst(self, values: Iterable[float | None]) -> float | None:
        return (min if self.higher_is_better else max)((it for it in values if it is not None), default=None)


def _times(source: str, title: str, statistics: Iterable[str]) -> list[Metric]:
    return [
        Metric(f"{source}_{it}", f"{_WORDS.get(it, it.replace('_', '.'))} {title}", "us", source, it)
        for it in statistics
    ]


_TABLE = [
    *_times("latency", "latency", (*_SPREAD, "min")),
    *_times("jitter", "jitter", _SPREAD),
    Metric("pdv", "PDV", "us", "latency", "pdv"),
    Metric("ipdv_min", "minimum IPDV", "us", "ipdv", "min", higher_is_better=True),
    *_times("ipdv", "IPDV", ["max"]),
    *_times("rtp_jitter", "RTP jitter", ["mean", "max"]),
    *_times("due_latency", "latency from due", ["mean", "p50", "p99", "p99_9", "max"]),
    Metric("loss", "loss", "percent"),
    Metric("reordering", "reordering", "percent"),
    Metric("duplicates", "duplication", "percent"),
    Metric("availability", "availability", "percent", ideal=100, higher_is_better=True),
    Metric("mos", "MOS", "score", ideal=math.inf, higher_is_better=True),
    Metric("r_factor", "R factor", "score", ideal=math.inf, higher_is_better=True),
    Metric("ndr", "NDR", "pps", ideal=math.inf, higher_is_better=True),
    Metric("pdr", "PDR", "pps", ideal=math.inf, higher_is_better=True),
]
METRICS = {metric.name: metric for metric in _TABLE}
# What a page names and draws first, where it has no room for all.
HEADLINES = (
    *("latency_mean", "latency_p50", "latency_p99", "latency_p99_9", "latency_max", "jitter_mean"),
    *("loss", "availability", "ndr", "pdr"),
)


def of_unit(*units: Unit) -> tuple[Metric, ...]:
    return tuple(metric for metric in _TABLE if metric.unit in units)


TIMES, SHARES, RATES = of_unit("us"), of_unit("percent"), of_unit("pps")
BY_RATIO = of_unit("us", "score", "pps")
