"""Network functions. Each has a LAN and a WAN port, and routes between them whatever else it does."""

import dataclasses
from collections.abc import Iterable
from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from vcpe.model import Model
from vcpe.spec import values
from vcpe.spec.document import Node
from vcpe.spec.options import Form, Option, Section, any_of, section, sweepable
from vcpe.spec.units import Rate
from vcpe.text import counted

FunctionKind = Literal["router", "firewall", "nat", "shaper"]


class PlainRouter(Model):
    kind: Literal["router"] = "router"

    def __str__(self) -> str:
        return self.kind


class Stateful(Model):
    """Only the LAN opens a flow, and the WAN may only answer on one."""

    flows: int = 65_536
    idle_s: int = 120  # RFC 4787, REQ-5

    def _table_text(self) -> str:
        return f"{counted(self.flows, 'flow')}, idle for {self.idle_s} s at most"


class Firewall(Stateful):
    kind: Literal["firewall"] = "firewall"
    rules: int = 100  # ahead of the one that lets a flow open

    def __str__(self) -> str:
        return f"firewall ({counted(self.rules, 'rule')}, {self._table_text()})"


class Nat(Stateful):
    kind: Literal["nat"] = "nat"

    def __str__(self) -> str:
        return f"nat ({self._table_text()})"


class Shaper(Model):
    """The rates count what a frame takes on the wire."""

    kind: Literal["shaper"] = "shaper"
    upstream_bps: int
    downstream_bps: int
    queue_frames: int = 64  # for EF, and again for the rest

    def rate_bps(self, direction: str) -> int:
        return self.upstream_bps if direction == "upstream" else self.downstream_bps

    def __str__(self) -> str:
        up, down = (Rate(value=it, unit="bps") for it in (self.upstream_bps, self.downstream_bps))
        return f"shaper ({up} up, {down} down, queues of {self.queue_frames})"


Function = Annotated[PlainRouter | Firewall | Nat | Shaper, Field(discriminator="kind")]


def slowest_bps(functions: Iterable[Function], direction: str) -> int | None:
    return min((it.rate_bps(direction) for it in functions if isinstance(it, Shaper)), default=None)


def _line_rate(node: Node, keys: Section) -> int:
    rate: Rate = values.RATE.read(node, keys)
    if rate.unit != "bps" or not 1e6 <= rate.value <= 1e10:
        raise node.error(f'cannot be "{node.value}". Give 1 Mbps to 10 Gbps.')
    return round(rate.value)


def _idle_s(node: Node, keys: Section) -> int:
    seconds: float = values.TIME.read(node, keys)
    if not (seconds.is_integer() and 10 <= seconds <= 86_400):
        raise node.error(f'cannot be "{node.value}". Give whole seconds, from 10 s to 24 h.')
    return int(seconds)


def _shaper(keys: Section) -> Shaper:
    rates = {f"{direction}_bps": keys[direction] or keys["rate"] for direction in ("upstream", "downstream")}
    if not all(rates.values()):
        raise keys.node.error('needs a rate for each direction. Write it like "{shaper: {rate: 20 Mbps}}".')
    return keys.build(Shaper, **rates)


_LINE_RATE = Form(values.BIT_RATE_SCHEMA, _line_rate)
_FLOWS, _RULES = values.integer(1, 1_048_576), values.integer(1, 10_000)
SWEPT = {"flows": _FLOWS, "rules": _RULES, "rate": values.RATE}
_TABLE = {
    "flows": Option(
        sweepable(_FLOWS),
        "The size of the flow table. When it is full, a new flow's frames are dropped and counted.",
        "65536",
    ),
    "expiry": Option(
        Form(values.TIME.schema, _idle_s),
        "How long a flow may be idle, from 10 s to 24 h. An established TCP connection has 7,440 s.",
        "2 min",
        "idle_s",
    ),
}
_RULE_COUNT = Option(
    sweepable(_RULES), "The rules that deny a destination, ahead of the one that lets a flow open.", "100"
)
_SHAPING = {
    "rate": Option(
        sweepable(_LINE_RATE),
        "The rate of each direction in bits at layer 1, from 1 Mbps to 10 Gbps. Each direction needs this or its own.",
    ),
    "upstream": Option(_LINE_RATE, "The rate from the LAN to the WAN. Default: rate."),
    "downstream": Option(_LINE_RATE, "The rate from the WAN to the LAN. Default: rate."),
    "queue": Option(
        values.power_of_two(16, 4096),
        "The frames in EF's queue, and in the other one: a power of two.",
        "64",
        "queue_frames",
    ),
}
_SETTINGS = {
    "firewall": Option(section({"rules": _RULE_COUNT, **_TABLE}).then(lambda keys: keys.build(Firewall)), "Stateful."),
    "nat": Option(section(_TABLE).then(lambda keys: keys.build(Nat)), "It translates addresses and ports."),
    "shaper": Option(section(_SHAPING).then(_shaper), "A rate in each direction, with EF first."),
}
_KIND, _WITH_SETTINGS = values.words(*get_args(FunctionKind)), section(_SETTINGS)


def _function(node: Node, outer: Section) -> Any:
    if not isinstance(node.value, dict):
        if (kind := _KIND.read(node, outer)) == "router":
            return PlainRouter()
        return _SETTINGS[kind].form.read(dataclasses.replace(node, key=kind, value={}), outer)
    keys = _WITH_SETTINGS.read(node, outer)
    if len(keys.nodes) != 1:
        raise node.error('needs one function in each item. Write it like "[{firewall: {rules: 1000}}, nat]".')
    ((kind, settings),) = keys.nodes.items()
    return keys[kind] if settings.value else _function(dataclasses.replace(settings, value=kind), outer)


FUNCTION = Form(any_of(_KIND.schema, _WITH_SETTINGS.schema), _function)
