"""A noisy neighbour on a node: stress-ng, with a worker for each CPU that the scheduler offers it."""

import math

from vcpe.host import daemons, parts
from vcpe.host.daemons import Daemon
from vcpe.host.shell import Host
from vcpe.measure.tester import longest_s
from vcpe.node.machine import Machine
from vcpe.spec.dimensions import Neighbour
from vcpe.spec.plan import SEARCH_STEPS_MAX, Trial

DAEMON = "neighbour"
_MEMORY_MB = 256
# No worker may choose its own CPUs, since it would then walk onto the isolated ones.
_OPTIONS: dict[Neighbour, tuple[str, ...]] = {
    "cpu": ("--cpu-method=matrixprod", "--cpu"),
    "cache": ("--cache-no-affinity", "--cache"),
    "memory": (f"--vm-bytes={_MEMORY_MB}M", "--vm-method=write64", "--vm"),
    "kernel": ("--switch",),
}


def start(host: Host, trial: Trial, _chain: object, _audit: object, machine: Machine) -> None:
    """It ends by itself once the trial must be over."""
    assert trial.neighbour
    step_s = trial.traffic.warmup_s + trial.traffic.duration_s + trial.traffic.drain_s
    timeout_s = longest_s(trial.traffic) + (SEARCH_STEPS_MAX * step_s if trial.search else 0)
    workers = len(set(machine.facts.allowed_cpus) - set(machine.facts.isolated_cpus))
    limits = (f"--timeout={math.ceil(timeout_s)}", f"--temp-path={host.state_dir / 'neighbour'}")
    daemon = Daemon(
        name=DAEMON,
        argv=("stress-ng", *limits, *_OPTIONS[trial.neighbour], str(workers)),
        service=machine.uses_services,
        ready=("grep", "-qs", "dispatching hogs", str(daemons.log_path(host.state_dir, DAEMON))),
    )
    parts.begin(host, "neighbour")
    daemons.start(host, "neighbour", daemon)
    daemons.await_ready(host, daemon, 30)


def stop(host: Host, *_: object) -> dict[str, object]:
    """Fails if it has ended already: the trial was then quieter than it says."""
    daemons.require_alive(host, [DAEMON])
    parts.clear(host, "neighbour")
    return {}
