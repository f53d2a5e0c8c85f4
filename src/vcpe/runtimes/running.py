"""A chain that runs, as every runtime hands it to the tester: its two ends, and where its counters are."""

from vcpe.addresses import Endpoint, Side
from vcpe.model import Model
from vcpe.spec.campaign import IpVersion
from vcpe.spec.functions import Function, FunctionKind
from vcpe.spec.units import USUAL_MTU
from vcpe.vnfs.base import Implementation


class CounterSource(Model):
    function: FunctionKind
    implementation: Implementation
    script: str  # prints them on the node


class RunningVnf(Model):
    name: str
    counters: CounterSource | None = None  # None where they cannot be read


class RunningSwitch(Model):
    run_dir: str
    bridges: tuple[str, ...]
    protocols: str = "OpenFlow10"  # with a later one, ovs-ofctl takes three times as long
    ports: dict[str, str]  # our name for each, by the switch's


class Running(Model):
    profile: str
    topology: str
    endpoints: tuple[Endpoint, ...]
    vnfs: tuple[RunningVnf, ...]  # each tenant's in a row
    tenants: int = 1
    functions: tuple[Function, ...] = ()  # each tenant's; may be left out where all are routers
    switch: RunningSwitch | None = None  # None on a node that is not ours
    edge_ports: dict[Side, str] = {"lan": "lan", "wan": "wan"}
    mtu: int = USUAL_MTU
    daemons: tuple[str, ...] = ()
    processes: dict[str, int] = {}  # those that systemd or libvirt started

    @property
    def ip_versions(self) -> tuple[IpVersion, ...]:
        return (4, 6) if any(it.address6 for it in self.endpoints) else (4,)

    def vnfs_from(self, source: Side, tenant: int | None) -> tuple[RunningVnf, ...]:
        """In the order in which that tenant's frames meet them."""
        length, before = len(self.vnfs) // self.tenants, (tenant or 1) - 1
        return self.vnfs[before * length : (before + 1) * length][:: 1 if source == "lan" else -1]

    def from_outside(self) -> "Running":
        """For guests that do not forward, and so may not answer either."""
        mute = tuple(RunningVnf(name=vnf.name) for vnf in self.vnfs)
        return self.model_copy(update={"vnfs": mute, "processes": {}})
