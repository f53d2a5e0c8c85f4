"""A chain that runs, as every runtime hands it to the tester: its two ends, and where its counters are."""

from typing import Literal

from vcpe.addresses import Endpoint, Side
from vcpe.model import Model
from vcpe.runtimes.qemu.guests import Agent


class RunningVnf(Model):
    name: str
    kind: Literal["linux", "dpdk"] | None = None  # None where its counters cannot be read
    namespace: str | None = None
    counters: str | None = None  # the file that a DPDK process writes them to
    agent: Agent | None = None


class RunningSwitch(Model):
    run_dir: str
    bridges: tuple[str, ...]
    ports: dict[str, str]  # our name for each, by the switch's


class Running(Model):
    profile: str
    topology: str
    endpoints: tuple[Endpoint, ...]
    routers: tuple[RunningVnf, ...]
    switch: RunningSwitch | None = None  # None on a node that is not ours
    edge_ports: dict[Side, str] = {"lan": "lan", "wan": "wan"}
    daemons: tuple[str, ...] = ()
    processes: dict[str, int] = {}  # those that systemd or libvirt started

    def from_outside(self) -> "Running":
        """For guests that do not forward, and so may not answer either."""
        mute = tuple(RunningVnf(name=router.name) for router in self.routers)
        return self.model_copy(update={"routers": mute, "processes": {}})
