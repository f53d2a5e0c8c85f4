"""A noisy neighbour on a node: stress-ng, with a worker for each CPU that the scheduler offers it."""

import math

from vcpe.host import daemons, parts
from vcpe.host.daemons import Daemon
from vcpe.host.shell import Host
from vcpe.node.machine import Machine
from vcpe.spec.campaign import Neighbour

DAEMON = "neighbour"
_MEMORY_MB = 256
# No worker may choose its own CPUs, since it would then walk onto the isolated ones.
_OPTIONS: dict[Neighbour, tuple[str, ...]] = {
    "cpu": ("--cpu-method=matrixprod", "--cpu"),
    "cache": ("--cache-no-affinity", "--cache"),
    "memory": (f"--vm-bytes={_MEMORY_MB}M", "--vm-method=write64", "--vm"),
    "kernel": ("--switch",),
}


def start(host: Host, machine: Machine, kind: Neighbour, longest_s: float) -> None:
    """It ends by itself after `longest_s`."""
    workers = len(set(machine.facts.allowed_cpus) - set(machine.facts.isolated_cpus))
    limits = (f"--timeout={math.ceil(longest_s)}", f"--temp-path={host.state_dir / 'neighbour'}")
    daemon = Daemon(
        name=DAEMON,
        argv=("stress-ng", *limits, *_OPTIONS[kind], str(workers)),
        service=machine.uses_services,
        ready=("grep", "-qs", "dispatching hogs", str(daemons.log_path(host.state_dir, DAEMON))),
    )
    parts.begin(host, "neighbour")
    daemons.start(host, "neighbour", daemon)
    daemons.await_ready(host, daemon, 30)


def stop(host: Host) -> None:
    """Fails if it has ended already: the trial was then quieter than it says."""
    daemons.require_alive(host, [DAEMON])
    parts.clear(host, "neighbour")
