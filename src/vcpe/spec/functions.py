"""Network functions. Each has a LAN and a WAN port, and routes between them whatever else it does."""

from typing import Annotated, Literal

from pydantic import Field

from vcpe.model import Model

FunctionKind = Literal["router", "firewall", "nat", "shaper"]


class PlainRouter(Model):
    kind: Literal["router"] = "router"


class Stateful(Model):
    """Only the LAN opens a flow, and the WAN may only answer on one."""

    flows: int = 65_536
    idle_s: int = 120  # RFC 4787, REQ-5


class Firewall(Stateful):
    kind: Literal["firewall"] = "firewall"
    rules: int = 100  # ahead of the one that lets a flow open


class Nat(Stateful):
    kind: Literal["nat"] = "nat"


class Shaper(Model):
    """The rates count what a frame takes on the wire."""

    kind: Literal["shaper"] = "shaper"
    upstream_bps: int
    downstream_bps: int
    queue_frames: int = 64  # for EF, and again for the rest


Function = Annotated[PlainRouter | Firewall | Nat | Shaper, Field(discriminator="kind")]
