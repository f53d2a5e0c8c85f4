"""What the node did while the slowest frames crossed it, from the samples of roles/tester/files/sample.py."""

import bisect
import itertools
import statistics
from collections.abc import Sequence

from vcpe.host import daemons, parts
from vcpe.host.daemons import Daemon
from vcpe.host.shell import Host, words
from vcpe.measure.clocks import ClockMatch
from vcpe.measure.tester import longest_s
from vcpe.model import Model
from vcpe.node.machine import Machine
from vcpe.records.audit import Audit
from vcpe.records.measurement import Measurement
from vcpe.records.node_view import Activity, Rates, Spike
from vcpe.resources import resource
from vcpe.runtimes.running import Running
from vcpe.spec.plan import Trial
from vcpe.spec.profiles import WITH_PMDS

DAEMON = "sampler"
_SPIKES_KEPT = 3


class Sample(Model):
    unix_ns: int
    own_cpu_ns: int
    counts: dict[str, int]


def forwards_in_kernel(audit: Audit) -> bool:
    return audit.datapath == "kernel" or (audit.router, audit.runtime) == ("linux", "namespace")


def datapath_cpus(audit: Audit) -> list[int]:
    """Where the kernel switches or routes, any CPU may be the one."""
    pinned = {cpu for worker in audit.workers for cpu in worker.cpus}
    return sorted(pinned if pinned and not forwards_in_kernel(audit) else {*pinned, *audit.host.allowed_cpus})


def spare_cpus(audit: Audit, machine: Machine) -> tuple[int, ...]:
    """Those on which a reader is least in the way."""
    pinned = {worker.cpus[0] for worker in audit.workers if len(worker.cpus) == 1}
    return tuple(cpu for cpu in machine.facts.allowed_cpus if cpu not in pinned) or machine.facts.allowed_cpus[:1]


def start(host: Host, trial: Trial, chain: Running, audit: Audit, machine: Machine) -> None:
    if not (switch := chain.switch):
        return
    parts.begin(host, "sampler")
    program = host.state_dir / "sampler" / "sample.py"
    host.write(program, resource("roles/tester/files/sample.py").read_text())
    timeout_s = 2 * longest_s(trial.traffic) + 600
    options = [f"--period={trial.sampling_s}", f"--longest={timeout_s}", f"--switch={switch.run_dir}"]
    options += ["--pmds"] * (audit.datapath in WITH_PMDS) + ["--cpus", *map(str, datapath_cpus(audit))]
    options += ["--threads", *(f"{worker.pid}/task/{worker.tid}" for worker in audit.workers)]
    daemon = Daemon(
        name=DAEMON,
        argv=("python3", "-I", str(program), *options),
        service=machine.uses_services,
        whole_log=True,
        cpus=spare_cpus(audit, machine),
        ready=("grep", "-qs", "unix_ns", str(daemons.log_path(host.state_dir, DAEMON))),
    )
    daemons.start(host, "sampler", daemon)
    daemons.await_ready(host, daemon, 30)


def stop(
    host: Host, trial: Trial, chain: Running, audit: Audit, seen: Measurement, clocks: ClockMatch
) -> dict[str, Activity | None]:
    if not (chain.switch and trial.sampling_s):
        return {}
    samples = _last_samples(host, trial.sampling_s)
    return {"activity": find_activity(samples, seen, clocks, trial.sampling_s, datapath_cpus(audit))}


def _last_samples(host: Host, period_s: float) -> list[Sample]:
    """After one more sample, which closes the trial's last period."""
    log = words(daemons.log_path(host.state_dir, DAEMON))
    alive = daemons.alive_test(host, DAEMON)
    wait = f"n=$(wc -l <{log}); while [ $(wc -l <{log}) = $n ] && {alive}; do sleep 0.05; done"
    *lines, _unfinished = host.output(f"{wait}; cat {log}", "read the samples", period_s + 300).split("\n")
    daemons.require_alive(host, [DAEMON])
    parts.clear(host, "sampler")
    return [Sample.model_validate_json(line) for line in lines]


def _rates(earlier: Sample, later: Sample) -> Rates:
    seconds = max(1, later.unix_ns - earlier.unix_ns) / 1e9
    both = [name for name in earlier.counts if name in later.counts]
    return {name: round((later.counts[name] - earlier.counts[name]) / seconds, 1) for name in both}


def find_activity(
    samples: Sequence[Sample], seen: Measurement, clocks: ClockMatch, period_s: float, cpus: Sequence[int]
) -> Activity | None:
    times = [clocks.at_tester(sample.unix_ns) for sample in samples]

    def around(began_ns: int, lasted_ns: int) -> range:
        return range(bisect.bisect_right(times, began_ns) - 1, bisect.bisect_left(times, began_ns + lasted_ns) + 1)

    span = around(seen.started_unix_ns, seen.ended_unix_ns - seen.started_unix_ns)
    during = samples[max(0, span.start) : span.stop]
    if len(during) < 2:
        return None
    periods = [_rates(*pair) for pair in itertools.pairwise(during)]
    frames = sorted(((frame, it) for it in seen.streams for frame in it.worst), key=lambda pair: -pair[0].delay_ns)
    spikes: dict[int, Spike] = {}
    for frame, stream in frames:
        flight = around(frame.sent_unix_ns, frame.delay_ns)
        if flight.start >= 0 and flight.stop <= len(samples) and len(spikes) < _SPIKES_KEPT:
            rates = _rates(samples[flight.start], samples[flight[-1]])
            spikes.setdefault(flight.start, Spike(**dict(frame), direction=stream.direction, rates=rates))
    first, last = during[0], during[-1]
    return Activity(
        period_s=period_s,
        cpus=tuple(cpus),
        cost_percent=round(100 * (last.own_cpu_ns - first.own_cpu_ns) / max(1, last.unix_ns - first.unix_ns), 3),
        usual={name: statistics.median(it[name] for it in periods if name in it) for name in periods[0]},
        spikes=tuple(spikes.values()),
    )
