"""Made-up campaigns and trials for the unit tests."""

import subprocess
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import PurePosixPath

import yaml

from support.hosts import facts, local_audit
from vcpe.host.shell import Host, Result
from vcpe.measure import probe
from vcpe.measure.soak import Soak
from vcpe.records.distribution import Distribution, encode_buckets
from vcpe.records.measurement import Measurement, PortResult, StreamResult
from vcpe.records.node_view import NodeView, OtherLoad
from vcpe.runtimes.running import Running
from vcpe.spec.loader import load_campaign
from vcpe.spec.plan import plan_blocks
from vcpe.store import recorder
from vcpe.store.folder import load_run

START = datetime(2024, 3, 1, 23, 50, tzinfo=UTC)
CAMPAIGN = {
    "profiles": ["baseline", "tuned"],
    "topologies": "single",
    "frames": 256,
    "rate": "200 pps",  # so low that a host's stall of 40 ms costs the tester no slot
    "warmup": "0.2 s",
    "duration": "0.5 s",
    "repetitions": 1,
    "quiet_wait": "0 s",  # some tests run beside the linters
}
PROBE = probe.traffic(Running(profile="p", topology="t", endpoints=(), vnfs=()))


def campaign_file(folder, **keys):
    path = folder / "campaign.yml"
    path.write_text(yaml.safe_dump({k: v for k, v in (CAMPAIGN | keys).items() if v is not None}, sort_keys=False))
    return path


def shell_host(state_dir):
    def run(command, stdin):
        done = subprocess.run(command, shell=True, input=stdin, capture_output=True, text=True, check=False)
        return Result(done.returncode, done.stdout, done.stderr)

    return Host("here", run, PurePosixPath(state_dir))


def distribution(values_ns):
    return Distribution(
        count=len(values_ns),
        min_ns=min(values_ns),
        mean_ns=sum(values_ns) / len(values_ns),
        max_ns=max(values_ns),
        histogram=encode_buckets(Counter(values_ns).items()),
    )


def stream(direction, delays_ns=(10_000, 30_000), **changes):
    counts = dict.fromkeys(
        ["skipped", "send_failures", "lost", "duplicates", "reordered", "too_late", "negative_delays", "remarked"], 0
    )
    changes = {"received": changes.get("sent", 1000) - changes.get("lost", 0)} | changes
    return StreamResult(
        **counts,
        direction=direction,
        pps=1000,
        sizes=(256,),
        slots=1000,
        sent=1000,
        received=1000,
        hops=(1, 1),
        latency=distribution(delays_ns),
        jitter=distribution([delay // 10 for delay in delays_ns]),
    ).model_copy(update=changes)


def port(**changes):
    return PortResult(resolved=True, arp_requests=1, dropped=0, corrupt=0, foreign=0).model_copy(update=changes)


def measurement(upstream=None, downstream=None, lan=None, wan=None, clock_step_ns=0):
    return Measurement(
        backend="af_packet",
        clock="a clock",
        started_unix_ns=0,
        clock_step_ns=clock_step_ns,
        ports={"lan": lan or port(), "wan": wan or port()},
        streams=[upstream or stream("upstream"), downstream or stream("downstream")],
    )


def steady(delay_ns, **changes):
    return measurement(stream("upstream", [delay_ns], **changes), stream("downstream", [delay_ns]))


def both_ways(delays_ns, **changes):
    return measurement(stream("upstream", delays_ns, **changes), stream("downstream", delays_ns, **changes))


def dead():
    return both_ways([1], lost=1000, latency=None, jitter=None, hops=None)


def soak_of(*parts):
    """Intervals of a minute, from START."""
    soak = Soak()
    for minute, part in enumerate(parts):
        times = {"started_unix_ns": int(START.timestamp() + 60 * minute) * 10**9, "duration_ns": 60 * 10**9}
        soak.add(part.model_copy(update=times))
    return soak.so_far()


def beside_load(seen, percent=50):
    return seen, NodeView(other_load=OtherLoad(percent=percent, steal_percent=0, causes=("make",)))


def stored_run(folder, attempts=lambda trial: [measurement()], accepted=None, host=None, **keys):
    """`attempts` gives the measurements to store for a planned trial, each alone or with what the node showed."""
    folder.mkdir(parents=True, exist_ok=True)
    campaign = load_campaign(campaign_file(folder, **keys))
    recorder.begin_run(folder / "run", campaign, "local", accepted)
    audits = {profile.base: local_audit(profile.base, host) for profile in campaign.profiles}
    for block in plan_blocks(campaign):
        for trial in block.trials:
            for attempt, given in enumerate(attempts(trial), 1):
                seen, *more = given if isinstance(given, tuple) else [given]
                recorder.save_attempt(folder / "run", trial, seen, audits[block.profile.base], attempt, *more)
    return load_run(folder / "run")


def night(history, day, tuned_us=40, kernel="6.1", cpu_model="A CPU", label=None, **keys):
    """A run of three rounds, so many days after START."""

    def attempts(trial):
        return [steady(1000 * (tuned_us if trial.profile == "tuned" else 200) + trial.round)]

    run = stored_run(history, attempts, host=facts(kernel=kernel, cpu_model=cpu_model), repetitions=3, **keys)
    return dated(run, day, label)


def dated(run, day, label=None):
    """Makes a stored run a night of the folder that it is in."""
    record = run.record.model_copy(update={"started": START + timedelta(day), "label": label})
    (run.path / "run.json").write_text(record.model_dump_json())
    return run.path.rename(run.path.with_name(f"night-{day}"))
