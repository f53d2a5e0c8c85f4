"""What really ran: the knobs and checks, how the profiles' nodes differ, and their layout."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from vcpe.analysis.caveats import audits_by_profile
from vcpe.analysis.environment import traffic_text
from vcpe.cpus.lists import cpu_list
from vcpe.records.audit import Audit
from vcpe.report.tables import Table
from vcpe.report.wording import MISSING, topology_text
from vcpe.spec.campaign import DIRECTIONS
from vcpe.spec.topology import Topology
from vcpe.store.folder import Run
from vcpe.text import UNKNOWN

_SPELLINGS = {"linux": "Linux", "dpdk": "DPDK", "afxdp": "AF_XDP"}  # of a knob's values; any other is shown as it is
# Where a VNF runs, and its link to the switch if that is not vhost-user.
RUNTIME_WORDS = {
    "namespace": ("in a namespace", "veth"),
    "qemu": ("QEMU guest", "tap"),
    "openstack": ("Nova server", "tap"),
}


@dataclass(frozen=True)
class Box:
    title: str
    lines: Sequence[str]


@dataclass(frozen=True)
class Diagram:
    profile: str
    node: Box
    vnfs: Sequence[Box]
    link: str  # between a VNF and the switch
    switch: Box
    cable: str
    tester: Box


def _audits(run: Run) -> list[tuple[str, list[Audit]]]:
    """Each profile's, and then the tester's."""
    testers = [trial.audit.tester for trial in run.trials if trial.audit.tester]
    controls = [profile.name for profile in run.record.campaign.profiles if profile.is_control]
    own = [(profile, audits) for profile, audits in audits_by_profile(run).items() if profile not in controls]
    return [*own, *([("the tester's host", testers)] if testers else [])]


def knobs(run: Run) -> Table:
    """A knob has more than one row where it read differently, as CPUs do between topologies."""
    rows = [
        (profile, knob.name, knob.wanted, knob.found, knob.state + (f": {knob.reason}" if knob.reason else ""))
        for profile, audits in _audits(run)
        for readings in zip(*(audit.knobs for audit in audits), strict=False)
        for knob in sorted(set(readings), key=lambda reading: reading.found)
    ]
    return Table(("Profile", "Knob", "Wanted", "Read back", "State"), rows)


def checks(run: Run) -> Table:
    rows = [
        (profile, check.name, check.state, " ".join(check.findings))
        for profile, audits in _audits(run)
        for audit in audits
        for check in audit.checks
    ]
    return Table(("Profile", "Check", "State", "Findings"), list(dict.fromkeys(rows)))


def platforms(run: Run) -> Table:
    """A fact names the profiles that it held for, unless it held for all on its host."""
    held: dict[tuple[str, str, str], dict[str, None]] = {}
    on_host: dict[str, set[str]] = {}
    for profile, audits in _audits(run):
        for audit in audits:
            on_host.setdefault(audit.node, set()).add(profile)
            for fact, value in audit.shown_platform.items():
                held.setdefault((audit.node, fact, value), {})[profile] = None
    rows = [
        (host, fact if on_host[host] == set(profiles) else f"{fact} ({', '.join(profiles)})", value)
        for (host, fact, value), profiles in held.items()
    ]
    return Table(("Host", "Fact", "Value"), sorted(rows, key=lambda row: row[0]))


def environment(run: Run) -> Table:
    record, campaign = run.record, run.record.campaign
    rows = [("Started", f"{record.started:%Y-%m-%d %H:%M} UTC"), ("Inventory", record.shown_inventory)]
    rows += [(direction.title(), traffic_text(campaign, direction)) for direction in DIRECTIONS]
    rows += [(f"Topology {it.name}", str(it)) for it in campaign.topologies if not it.is_plain]
    rows.append(("Each trial", f"{campaign.warmup_s:g} s of warm-up, then {campaign.duration_s:g} s measured"))
    order = "grouped by boot" if campaign.grouped else "interleaved"
    further = f", or up to {campaign.max_repetitions} where undecided" if campaign.max_repetitions else ""
    rows.append(("Rounds", f"{campaign.repetitions}{further}, {order}, with seed {record.seed}"))
    rows += [("Accepted run", record.accepted.name)] if record.accepted else []
    versions = dict.fromkeys(record.versions.items())
    for trial in run.trials:
        host = trial.audit.host
        machine = f"{host.cpu_model}, {len(host.cpus)} CPUs; {host.distribution}; kernel {host.kernel}"
        rows += [
            (f"Node {trial.audit.node}", machine if host.known else "unknown"),
            ("Tester", f"{trial.backend}, {trial.clock}"),
        ]
        versions |= dict.fromkeys(trial.audit.versions.items())
    rows.append(("Versions", ", ".join(f"{name} {version}" for name, version in versions)))
    return Table(("Item", "Value"), list(dict.fromkeys(rows)))


def visited(run: Run) -> dict[str, dict[Topology, Audit]]:
    """For each profile but a control, its newest audit in each topology, the shortest chain first."""
    campaign, newest = run.record.campaign, {(trial.profile, trial.topology): trial.audit for trial in run.trials}
    chains = sorted(campaign.topologies, key=lambda topology: topology.routers)
    names = [profile.name for profile in campaign.profiles if not profile.is_control]
    found = {name: {it: newest[name, it.name] for it in chains if (name, it.name) in newest} for name in names}
    return {profile: audits for profile, audits in found.items() if audits}


def listed_audits(run: Run) -> dict[str, tuple[Topology, Audit]]:
    """Those that the campaign lists, each with its longest chain."""
    names = {profile.name for profile in run.record.campaign.profiles if not profile.varies}
    return {profile: list(audits.items())[-1] for profile, audits in visited(run).items() if profile in names}


def audit_differences(run: Run) -> Table:
    readings = {
        profile: {
            "node": audit.node,
            **{knob.name: knob.found for knob in audit.knobs},
            **{f"check {check.name}": check.state for check in audit.checks if check.state != "passed"},
            **audit.versions,
            **audit.shown_platform,
        }
        for profile, (_, audit) in listed_audits(run).items()
    }
    names = dict.fromkeys(name for found in readings.values() for name in found)
    rows = [(name, *(found.get(name, MISSING) for found in readings.values())) for name in names]
    return Table(("Read back", *readings), [row for row in rows if len(set(row[1:])) > 1])


def _diagram(profile: str, topology: Topology, audit: Audit, backend: str) -> Diagram:
    def placed(name: str) -> list[str]:
        workers = [worker for worker in audit.workers if worker.of == name]
        pinned = all(len(worker.cpus) == 1 for worker in workers)
        cpus = cpu_list({cpu for worker in workers for cpu in worker.cpus})
        return [f"pinned to CPU {cpus}" if pinned else "not pinned"] if workers else []

    router, datapath = (_SPELLINGS.get(it or "", it or UNKNOWN) for it in (audit.router, audit.datapath))
    runtime, link = RUNTIME_WORDS.get(audit.runtime or "", (UNKNOWN, "tap"))
    types = [*audit.port_types.values(), *(port.vif_type or "" for it in audit.servers for port in it.ports)]
    runtime += ", emulated" * audit.emulated
    images = {it.name: _SPELLINGS.get(it.router, it.router) for it in audit.servers}
    first_of = f"the first of {topology.tenants} tenants; " * (topology.tenants > 1)
    vnfs = [
        Box(own.name, [f"{images.get(own.name, router)} {it.kind}, {runtime}", *placed(own.name)])
        for it, own in topology.placed
        if own.tenant == 1
    ]
    return Diagram(
        profile=profile,
        node=Box(f"{audit.node}, {topology_text(topology.name)}", [f"{first_of}kernel {audit.host.kernel}"]),
        vnfs=vnfs,
        link="vhost-user" if any("vhost" in it for it in types) else link,
        switch=Box("Open vSwitch", [datapath + " datapath" * bool(audit.datapath), *placed("switch")]),
        cable="veth" if audit.local else "cable",
        tester=Box("Tester", [backend, f"on {audit.tester.node}" if audit.tester else "on the same machine"]),
    )


def diagrams(run: Run) -> list[Diagram]:
    return [_diagram(profile, *visit, run.trials[0].backend) for profile, visit in listed_audits(run).items()]


def repeat_command(run: Run) -> str:
    """A run folder stands for its campaign, so this needs no other file."""
    return shlex.join(["vcpe", "run", f"./{run.name}", "-i", run.record.shown_inventory])
