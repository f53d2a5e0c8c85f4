"""Every network function."""

from vcpe.spec.topology import FunctionKind
from vcpe.vnfs.base import Vnf
from vcpe.vnfs.router import ROUTER

VNFS: dict[FunctionKind, Vnf] = {"router": ROUTER}
