"""Made-up campaigns, layouts and trials for the unit tests."""

import subprocess
from collections import Counter
from pathlib import PurePosixPath

import yaml

from vcpe.audit import rules
from vcpe.audit.observe import Observation, Process, Thread
from vcpe.campaign.loader import load_campaign
from vcpe.campaign.plan import plan_blocks
from vcpe.campaign.profiles import shipped_profile
from vcpe.campaign.topology import parse_topology
from vcpe.lab.facts import Cpu, Facts
from vcpe.lab.host import Host, Result
from vcpe.lab.layout import Node, plan_layout
from vcpe.measure.distribution import Distribution, encode_buckets
from vcpe.measure.tester import Measurement, PortResult, StreamResult
from vcpe.store import recorder
from vcpe.store.folder import load_run

CAMPAIGN = {
    "profiles": ["baseline", "tuned"],
    "topologies": "single",
    "frames": 256,
    "rate": "1000 pps",
    "warmup": "0.2 s",
    "duration": "0.5 s",
    "repetitions": 1,
}


def campaign_file(folder, **keys):
    path = folder / "campaign.yml"
    path.write_text(yaml.safe_dump(CAMPAIGN | keys, sort_keys=False))
    return path


def shell_host(state_dir):
    def run(command):
        done = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
        return Result(done.returncode, done.stdout, done.stderr)

    return Host("here", run, PurePosixPath(state_dir))


def facts(cpu_count=2, **changes):
    return Facts(
        distribution="Debian GNU/Linux 12 (bookworm)",
        distribution_id="debian",
        release="12",
        kernel="6.1.0",
        cpu_model="A CPU",
        virtual=False,
        cpus=[Cpu(id=cpu, core=cpu, node=0) for cpu in range(cpu_count)],
        kernel_datapath=False,
        realtime=False,
        isolated_cpus=(),
    ).model_copy(update=changes)


def layout(profile="tuned", topology="single", host=None, no_hugepages_because=None, **knobs):
    shipped = shipped_profile(profile)
    node = Node(
        facts=host or facts(),
        namespace="node",
        ports={"lan": "lan", "wan": "wan"},
        router_program="/bin/router",
        no_hugepages_because=no_hugepages_because,
    )
    changed = shipped.model_copy(update={"knobs": shipped.knobs.model_copy(update=knobs)})
    return plan_layout(node, changed, parse_topology(topology))


def process(*threads, hugepage_kb=0, uses_dpdk=True):
    return Process(
        threads=[Thread(name=name, cpus=cpus) for name, cpus in threads], hugepage_kb=hugepage_kb, uses_dpdk=uses_dpdk
    )


def observation(profile="tuned", **changes):
    if profile == "baseline":
        switch, router, datapath = process(("ovs", (0, 1)), uses_dpdk=False), None, "userspace"
    else:
        switch = process(("ovs", (0,)), ("pmd-c01/id:8", (1,)), hugepage_kb=2048)
        router, datapath = process(("router", (0,)), hugepage_kb=2048), "dpdk"
    seen = Observation(datapath=datapath, port_types={}, switch=switch, routers={"r1": router}, versions={})
    return seen.model_copy(update=changes)


def audit(profile):
    return rules.judge("node", rules.Evidence(layout(profile), facts(), observation(profile)), tester_cpu=0)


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


def stored_run(folder, attempts=lambda trial: [measurement()], **keys):
    """`attempts` gives the measurements to store for a planned trial."""
    campaign = load_campaign(campaign_file(folder, **keys))
    recorder.begin_run(folder / "run", campaign, "local")
    for block in plan_blocks(campaign):
        for trial in block.trials:
            for seen in attempts(trial):
                recorder.save_attempt(folder / "run", trial, seen, {}, audit(block.profile.base))
    return load_run(folder / "run")
