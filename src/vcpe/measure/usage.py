"""The CPU time and the energy that a trial took, from the readings of roles/tester/files/cpu_meter.py."""

from collections.abc import Sequence

from vcpe.host import daemons, ovs
from vcpe.host.daemons import Daemon
from vcpe.host.shell import Host
from vcpe.measure.activity import spare_cpus
from vcpe.measure.clocks import ClockMatch
from vcpe.measure.tester import longest_s
from vcpe.model import Model
from vcpe.node.machine import Machine
from vcpe.records.audit import Audit
from vcpe.records.measurement import Measurement
from vcpe.records.node_view import Usage
from vcpe.resources import resource
from vcpe.runtimes.running import Running
from vcpe.spec.plan import Trial

DAEMON = "meter"
_READINGS = 8  # in a window; the first and the last of them count
_SHORTEST_PERIOD_S = 0.1
_PACKAGE_WATTS_MAX = 600


class CpuReading(Model):
    unix_ns: int
    monotonic_ns: int
    switch_ns: int
    functions_ns: int
    processes_ns: int
    unused_ns: int  # these two of all CPUs
    user_ns: int


class EnergyReading(Model):
    monotonic_ns: int
    zones: dict[str, tuple[int, int]]  # each counter in µJ, and where it wraps


def is_metered(trial: Trial, chain: Running) -> bool:
    """A search has no one load."""
    return bool(chain.switch) and not trial.search


def start(host: Host, trial: Trial, chain: Running, audit: Audit, machine: Machine) -> None:
    pids = {name: str(daemons.log_path(host.state_dir, name).with_name("pid")) for name in chain.daemons}
    pids |= {name: str(pid) for name, pid in chain.processes.items()}
    switch = [pids.pop(name) for name in (ovs.SWITCH_DAEMON, ovs.DATABASE_DAEMON) if name in pids]
    period_s = max(_SHORTEST_PERIOD_S, (trial.traffic.interval_s or trial.traffic.duration_s) / _READINGS)
    options = [f"--period={period_s}", f"--longest={2 * longest_s(trial.traffic) + 600}"]
    options += ["--switch", *switch, "--functions", *pids.values()]
    options += ["--threads", *(f"{worker.pid}/task/{worker.tid}" for worker in audit.workers)]
    daemon = Daemon(
        name=DAEMON,
        argv=("python3", "-I", "-S", "-c", resource("roles/tester/files/cpu_meter.py").read_text(), *options),
        service=machine.uses_services,
        whole_log=True,
        cpus=spare_cpus(audit, machine),
        ready=("grep", "-qs", "zones", str(daemons.log_path(host.state_dir, DAEMON))),
    )
    daemons.start(host, "meter", daemon)
    daemons.await_ready(host, daemon, 60)


def stop(
    host: Host, trial: Trial, chain: Running, audit: Audit, seen: Measurement, clocks: ClockMatch
) -> dict[str, Usage | None]:
    lines = host.output(daemons.last_words_script(host, DAEMON), "read the CPU time").splitlines()
    # Anything else is an error of the meter's, and costs the trial only this figure.
    readings = [CpuReading.model_validate_json(it) for it in lines if it.startswith('{"unix_ns"') and it.endswith("}")]
    energies = [EnergyReading.model_validate_json(it) for it in lines if it.startswith('{"mono') and it.endswith("}}")]
    # A container sees the time of all the machine's CPUs, and only its own processes.
    is_container = audit.local and audit.runtime == "openstack"
    usage = find_usage(readings, seen, clocks, None if is_container else len(audit.host.cpus))
    return {"usage": usage and usage.model_copy(update={"watts": mean_watts(energies)})}


def find_usage(
    readings: Sequence[CpuReading], seen: Measurement, clocks: ClockMatch, cpu_count: int | None
) -> Usage | None:
    during = [it for it in readings if seen.started_unix_ns <= clocks.at_tester(it.unix_ns) <= seen.ended_unix_ns]
    if len(during) < 2:
        return None
    first, last = during[0], during[-1]
    span_ns = last.monotonic_ns - first.monotonic_ns
    switch, functions, processes, unused, user = (
        (getattr(last, name) - getattr(first, name)) / span_ns
        for name in ("switch_ns", "functions_ns", "processes_ns", "unused_ns", "user_ns")
    )
    if min(switch, functions) < 0:
        return None
    # A process that came and went between two readings is missed, but its time in user space is not.
    kernel = None if cpu_count is None else round(max(0, cpu_count - unused - max(processes, user)), 4)
    return Usage(span_s=round(span_ns / 1e9, 3), switch=round(switch, 4), functions=round(functions, 4), kernel=kernel)


def mean_watts(readings: Sequence[EnergyReading]) -> float | None:
    """None where a counter could have wrapped twice, or stands still as a virtual machine's does."""
    if len(readings) != 2 or not readings[0].zones or readings[0].zones.keys() != readings[1].zones.keys():
        return None
    first, last = readings
    span_s = (last.monotonic_ns - first.monotonic_ns) / 1e9
    if any(span_s * _PACKAGE_WATTS_MAX > wrap / 1e6 for _, wrap in first.zones.values()):
        return None
    used_uj = [(last.zones[zone][0] - before) % wrap for zone, (before, wrap) in first.zones.items()]
    return round(sum(used_uj) / 1e6 / span_s, 2) if all(used_uj) else None
