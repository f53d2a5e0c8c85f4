"""A node as a chain is planned for it, and the DPDK settings that the switch and the VNFs share."""

from vcpe.addresses import Side, port_name
from vcpe.host.nics import Nic
from vcpe.host.shell import STATE_DIR
from vcpe.model import Model
from vcpe.node.machine import Machine
from vcpe.node.wiring import NODE_NAMESPACE
from vcpe.spec.profiles import Knobs

LOCAL_SWITCH_MB = 256  # in a local lab; a server's CPU plan has its own figures

CHAIN_DIR = STATE_DIR / "chain"
EAL_OPTIONS = ("--no-telemetry", "--iova-mode=va")
# The memory is shared with the switch by file descriptor, so no hugetlbfs is mounted.
EAL_HUGEPAGES = ("--in-memory", "--single-file-segments")
EAL_NO_HUGEPAGES = ("--no-huge", "--legacy-mem", "--no-shconf")


class Site(Model):
    machine: Machine
    router_program: str = ""
    router_images: dict[str, str] = {}  # by kind of router
    no_hugepages_because: str | None = None

    @property
    def namespace(self) -> str | None:
        return NODE_NAMESPACE if self.machine.local and not self.machine.vars.is_container else None

    def possible(self, knobs: Knobs) -> Knobs:
        """What stands in for the knobs that this node cannot have."""
        if self.no_hugepages_because:
            knobs = knobs.model_copy(update={"hugepages": False})
        if knobs.datapath == "kernel" and not self.machine.facts.kernel_datapath:
            knobs = knobs.model_copy(update={"datapath": "userspace"})
        return knobs

    def nic(self, side: Side) -> Nic:
        """The port that is cabled to the tester."""
        name = side if self.namespace else getattr(self.machine.vars.ports, side)
        return self.machine.ports.get(name) or Nic(name=name)


def socket_path(router: str, side: Side) -> str:
    return str(CHAIN_DIR / f"{port_name(router, side)}.sock")
