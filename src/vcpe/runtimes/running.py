"""A chain that runs, as every runtime hands it to the tester: its two ends, and where its counters are."""

from vcpe.addresses import Endpoint, Side
from vcpe.model import Model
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
    vnfs: tuple[RunningVnf, ...]
    functions: tuple[Function, ...] = ()  # may be left out where all are routers
    switch: RunningSwitch | None = None  # None on a node that is not ours
    edge_ports: dict[Side, str] = {"lan": "lan", "wan": "wan"}
    mtu: int = USUAL_MTU
    daemons: tuple[str, ...] = ()
    processes: dict[str, int] = {}  # those that systemd or libvirt started

    def from_outside(self) -> "Running":
        """For guests that do not forward, and so may not answer either."""
        mute = tuple(RunningVnf(name=vnf.name) for vnf in self.vnfs)
        return self.model_copy(update={"vnfs": mute, "processes": {}})
