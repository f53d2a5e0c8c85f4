"""Every network function."""

from typing import Any

from vcpe.spec.functions import FunctionKind
from vcpe.vnfs.base import Vnf
from vcpe.vnfs.router import ROUTER
from vcpe.vnfs.shaper import SHAPER
from vcpe.vnfs.stateful import FIREWALL, NAT

VNFS: dict[FunctionKind, Vnf[Any]] = {"router": ROUTER, "firewall": FIREWALL, "nat": NAT, "shaper": SHAPER}
