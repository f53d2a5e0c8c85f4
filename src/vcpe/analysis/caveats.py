"""What a reader must know before trusting a run's figures, taken from its audits and trials."""

from collections.abc import Iterator, Sequence

from vcpe.analysis.cells import Cell
from vcpe.analysis.comparisons import ROUNDS_FOR_INTERVAL
from vcpe.analysis.searches import SearchCell
from vcpe.audit.records import Audit
from vcpe.store.folder import Run
from vcpe.text import UNKNOWN, counted, listed

Audits = dict[str, list[Audit]]

_ROUTERS = {"linux": "the Linux kernel", "dpdk": "vcpe's DPDK router"}


def audits_by_profile(run: Run) -> Audits:
    audits: Audits = {profile.name: [] for profile in run.record.campaign.profiles}
    for trial in run.trials:
        audits.setdefault(trial.profile, []).append(trial.audit)
    return {profile: found for profile, found in audits.items() if found}


def find_caveats(run: Run, cells: Sequence[Cell], searches: Sequence[SearchCell]) -> list[str]:
    audits = audits_by_profile(run)
    about_hosts = (_overrides, _emulation, _foreign, _datapaths, _knobs, _tester, _sharing, _differences)
    about_figures = [*_trials(run), *_soaks(run), *_searches(searches), *_floor(cells)]
    return list(dict.fromkeys([*_gaps(run), *(line for find in about_hosts for line in find(audits)), *about_figures]))


def _gaps(run: Run) -> Iterator[str]:
    valid, planned = len({trial.id for trial in run.trials if trial.valid}), run.record.campaign.trial_count
    if valid < planned:
        yield f"The run is incomplete: {valid:,} of {counted(planned, 'trial')} gave a valid result."
    if run.damaged:
        yield f"Damaged, and so left out: {listed(run.damaged)}."


def _overrides(audits: Audits) -> Iterator[str]:
    for profile, found in audits.items():
        if failures := list(dict.fromkeys(line for audit in found for line in audit.failures())):
            more = f" The audits list {len(failures) - 3} more." * (len(failures) > 3)
            yield f"{profile} was measured although its audit failed. {' '.join(failures[:3])}{more}"


def _emulation(audits: Audits) -> Iterator[str]:
    if any(audit.emulated for found in audits.values() for audit in found):
        yield "The guests were emulated, for want of KVM. This run proves that they work; its latencies mean nothing."


def _foreign(audits: Audits) -> Iterator[str]:
    for audit in (audit for found in audits.values() for audit in found if audit.servers):
        if not audit.host.known:
            yield f"{audit.node} was seen only through the cloud's API: its hardware, kernel and load are unknown."
        elif any(knob.state == "recorded" for knob in audit.knobs):
            yield f"{audit.node} belongs to an existing cloud. Its own tuning is recorded as found, and not judged."


def _tester(audits: Audits) -> Iterator[str]:
    for tester in (audit.tester for found in audits.values() for audit in found if audit.tester):
        if not any(knob.name == "isolation" and knob.found.startswith("on") for knob in tester.knobs):
            yield f"The tester had no isolated core on {tester.node}, so its own stalls may be among the maxima."


def _datapaths(audits: Audits) -> Iterator[str]:
    for profile, found in audits.items():
        for audit in found:
            knob = next(knob for knob in audit.knobs if knob.name == "datapath")
            if knob.state == "unavailable":
                yield (
                    f"{profile} ran on Open vSwitch's userspace datapath, because {knob.reason}. That is slower "
                    "than the kernel datapath that it stands for, so these ratios do not reproduce the BT and "
                    "Intel study."
                )
            if audit.local and (audit.datapath, audit.router, audit.runtime) == ("kernel", "linux", "namespace"):
                yield (
                    f"In {profile}, a frame crosses the whole chain inside the sender's system call, with no "
                    "virtual machine to wake. It may well beat DPDK here, as it would not with routers in guests, "
                    "which the inventory local-vms has."
                )


def _knobs(audits: Audits) -> Iterator[str]:
    for profile, found in audits.items():
        missing: dict[str | None, dict[str, None]] = {}
        for knob in (knob for audit in found for knob in audit.knobs):
            if knob.state == "unavailable" and knob.name != "datapath":
                missing.setdefault(knob.reason, {})[f"{knob.name}: {knob.wanted}"] = None
        for reason, knobs in missing.items():
            yield f"{profile} could not have {listed(f'“{knob}”' for knob in knobs)}, because {reason}."
        rules = [rule for audit in found for rules in (audit.knobs, audit.checks) for rule in rules]
        if unread := dict.fromkeys(rule.name for rule in rules if rule.state == "unknown"):
            yield f"For {profile}, the audit could not read {listed(unread)}."
        # A longer chain of servers may always lack what a shorter one always has.
        states = {(len(audit.servers), audit.datapath, *(knob.state for knob in audit.knobs)) for audit in found}
        if len(states) > len({state[0] for state in states}):
            yield f"What {profile} could have changed during the run, so its trials are not all alike."


def _sharing(audits: Audits) -> Iterator[str]:
    for profile, found in audits.items():
        users: dict[int, dict[str, None]] = {}
        for core in (core for audit in found for core in audit.shared_cores):
            users.setdefault(core.cpu, {}).update(dict.fromkeys(core.users))
        for cpu, names in users.items():
            yield f"In {profile}, {listed(names)} shared CPU {cpu}, and waited for each other."
    every = [audit for found in audits.values() for audit in found]
    if any(audit.runtime == "namespace" for audit in every):
        yield "The routers ran in network namespaces, not in virtual machines."
    if any(audit.local for audit in every):
        yield "The tester ran on the node itself, and no frame crossed a NIC."
    if any(audit.host.virtual for audit in every):
        yield "The node is itself a virtual machine, so the maxima include its host's pauses."


def _differences(audits: Audits) -> Iterator[str]:
    kinds = {profile: found[0].router or UNKNOWN for profile, found in audits.items()}
    routers = {profile: _ROUTERS.get(kind, kind) for profile, kind in kinds.items()}
    if len(set(routers.values())) > 1:
        uses = listed(f"{profile} routes with {router}" for profile, router in routers.items())
        yield f"The router is one of the knobs: {uses}."
    hosts = [audit.host for found in audits.values() for audit in found if audit.host.known]
    if len({(host.cpu_model, len(host.cpus)) for host in hosts}) > 1:
        yield "The trials ran on different hardware, so the ratios include that difference."
    elif len(nodes := {audit.node for found in audits.values() for audit in found}) > 1:
        yield f"The trials ran on {listed(sorted(nodes))}, so the ratios include whatever else differs between them."


def _trials(run: Run) -> Iterator[str]:
    if invalid := sum(not trial.valid for trial in run.trials):
        yield f"Invalid attempts: {invalid:,}. They are kept and listed, but not compared."
    if lost := sum(it.lost for trial in run.trials if trial.valid and not trial.search for it in trial.streams):
        yield f"The device lost {counted(lost, 'frame')}. Ratios from those cells are labelled “overloaded”."
    if run.record.campaign.repetitions < ROUNDS_FOR_INTERVAL and len(run.record.campaign.profiles) > 1:
        yield f"With fewer than {ROUNDS_FOR_INTERVAL} rounds, ratios are descriptive and have no interval."


def _soaks(run: Run) -> Iterator[str]:
    intervals = [interval for trial in run.trials if trial.valid for interval in trial.intervals]
    if invalid := [interval for interval in intervals if interval.invalid_reasons]:
        worst_ns = max((it.latency_ns[2] for part in invalid for it in part.streams if it.latency_ns), default=0)
        yield (
            f"The tester fell short in {len(invalid):,} of {counted(len(intervals), 'interval')}, which the figures "
            f"leave out. The highest latency in them was {worst_ns / 1000:,.0f} µs."
        )


def _searches(searches: Sequence[SearchCell]) -> Iterator[str]:
    limited = dict.fromkeys(it.profile for it in searches if "tester" in (*it.ndr_pps.limits, *it.pdr_pps.limits))
    if limited:
        yield f"The search was tester-limited for {listed(limited)}: the device may carry more than was found."
    if len({search.profile for search in searches}) > 1:
        yield "Each load is a share of that profile's own NDR, so the profiles were compared at different rates."


def _floor(cells: Sequence[Cell]) -> Iterator[str]:
    if near := dict.fromkeys(
        cell.profile for cell in cells if cell.latency_us and "mean" in cell.latency_us.near_floor
    ):
        yield f"A mean latency of {listed(near)} lies inside the tail of the tester's own floor."
