"""What a reader must know before trusting a run's figures, taken from its audits and trials."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from vcpe.analysis import cards
from vcpe.analysis.answers import Check
from vcpe.analysis.cells import Cell
from vcpe.analysis.control import Control
from vcpe.analysis.environment import differences
from vcpe.analysis.groups import grouped
from vcpe.analysis.searches import SearchCell
from vcpe.records.audit import Audit
from vcpe.records.node_view import SMIS
from vcpe.records.run import Accepted, Environment
from vcpe.spec.campaign import Campaign
from vcpe.spec.gates import ROUNDS_FOR_INTERVAL
from vcpe.store.folder import Run
from vcpe.text import UNKNOWN, at_most, clock_time, counted, duration_text, listed

Audits = dict[str, list[Audit]]

_FAULTS_TOLD, _PROFILES_TOLD, _SHARERS_TOLD = 3, 4, 8
_ROUTERS = {"linux": "the Linux kernel", "dpdk": "vcpe's DPDK router"}


def audits_by_profile(run: Run) -> Audits:
    trials, names = grouped(run.trials, lambda trial: trial.profile), [it.name for it in run.record.campaign.profiles]
    return {name: [trial.audit for trial in trials[name]] for name in [*names, *trials] if name in trials}


def about_lab(run: Run, planned: int, control: Control | None) -> Iterator[str]:
    audits = audits_by_profile(run)
    # A variation repeats what is said of its reference, unless its own audit failed.
    varied = {profile.name for profile in run.record.campaign.profiles if profile.varies}
    listed_audits = {name: found for name, found in audits.items() if name not in varied}
    yield from (*_gaps(run, planned), *_other_load(run), *_smis(run))
    yield from (line for find in (_overrides, _emulation, _foreign, cards.caveats) for line in find(audits))
    yield from _datapaths({name: found for name, found in audits.items() if not control or name != control.profile})
    yield from (line for find in (_knobs, _tester, _sharing, _differences) for line in find(listed_audits))


def about_figures(run: Run, cells: Sequence[Cell], searches: Sequence[SearchCell], overloads: bool) -> list[str]:
    return [*_trials(run, cells, overloads), *_soaks(run), *_searches(searches), *_floor(cells)]


def about_method(run: Run, control: Control | None, checks: Sequence[Check], environment: Environment) -> list[str]:
    return [*_method(run.record.campaign, control), *_gates(checks, run.record.accepted, environment)]


def _gaps(run: Run, planned: int) -> Iterator[str]:
    if run.gates_file:
        yield f"The gates are those of {run.gates_file}, and not the ones that the run was made with."
    if (valid := len(run.finished_ids())) < planned:
        yield f"The run is incomplete: {valid:,} of {counted(planned, 'trial')} gave a valid result."
    if run.damaged:
        faults = [f"{name} ({run.faults[name]})" for name in run.damaged[:_FAULTS_TOLD]]
        yield f"Damaged, and so left out: {listed([*faults, *run.damaged[_FAULTS_TOLD:]])}."


def _other_load(run: Run) -> Iterator[str]:
    loaded = [(trial, trial.other_load) for trial in run.trials if trial.other_load and trial.other_load.is_busy]
    if stayed := [load for trial, load in loaded if not trial.yielded]:
        causes = Counter(cause for load in stayed for cause in load.causes).most_common(_FAULTS_TOLD)
        most = f"up to {max(load.percent for load in stayed):.0f} % of the datapath's CPUs"
        told = f"{most} in {counted(len(stayed), 'attempt')}" + (f": {listed(dict(causes))}" if causes else "")
        if any(trial.is_busy for trial, _ in loaded):
            yield f"The machine was busy. Other load took {told}."
        else:
            yield f"Other load on the node took {told}. It is part of the device, so the gates are judged as usual."
    if repeated := sum(trial.yielded for trial in run.trials):
        yield f"Attempts that were repeated after other load on the machine had ended: {repeated:,}."


def _smis(run: Run) -> Iterator[str]:
    for profile, trials in grouped(run.trials, lambda trial: trial.profile).items():
        if count := sum(trial.counters.get(SMIS, 0) for trial in trials):
            yield f"In the trials of {profile}, the node's firmware stopped every CPU for {counted(count, 'SMI')}."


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
            for knob in (it for it in audit.knobs if (it.name, it.state) == ("datapath", "unavailable")):
                yield (
                    f"{profile} ran on Open vSwitch's userspace datapath, because {knob.reason}. That is slower "
                    "than the kernel datapath that it stands for, so these ratios do not reproduce the BT and "
                    "Intel study."
                )
            if audit.local and (audit.datapath, audit.router, audit.runtime) == ("kernel", "linux", "namespace"):
                yield (
                    f"In {profile}, a frame crosses the whole chain in one pass of the kernel, with no "
                    "virtual machine to wake. It may well beat DPDK here, as it would not with routers in guests, "
                    "which the inventory local-vms has."
                )


def _alike(audits: Audits, find: Callable[[Sequence[Audit]], Iterable[str]]) -> Iterator[tuple[str, str]]:
    """Each finding once, after the profiles that have it. A sweep's levels mostly have the same."""
    every = [(profile, finding) for profile, found in audits.items() for finding in find(found)]
    for finding, own in grouped(every, lambda it: it[1]).items():
        yield listed(at_most((profile for profile, _ in own), _PROFILES_TOLD)), finding


def _unavailable(found: Sequence[Audit]) -> Iterator[str]:
    missing = [it for audit in found for it in audit.knobs if it.state == "unavailable" and it.name != "datapath"]
    for reason, knobs in grouped(missing, lambda knob: knob.reason).items():
        names = dict.fromkeys(f"“{knob.name}: {knob.wanted}”" for knob in knobs)
        yield f"{listed(names)}, because {reason}"


def _knobs(audits: Audits) -> Iterator[str]:
    yield from (f"{profiles} could not have {finding}." for profiles, finding in _alike(audits, _unavailable))
    for profile, found in audits.items():
        rules = [rule for audit in found for rules in (audit.knobs, audit.checks) for rule in rules]
        if unread := dict.fromkeys(rule.name for rule in rules if rule.state == "unknown"):
            yield f"For {profile}, the audit could not read {listed(unread)}."
        # A longer chain of servers may always lack what a shorter one always has.
        states = {(len(audit.servers), audit.datapath, *(knob.state for knob in audit.knobs)) for audit in found}
        if len(states) > len({state[0] for state in states}):
            yield f"What {profile} could have changed during the run, so its trials are not all alike."


def _shared_cpus(found: Sequence[Audit]) -> Iterator[str]:
    for cpu, cores in grouped((it for audit in found for it in audit.shared_cores), lambda it: it.cpu).items():
        names = dict.fromkeys(user for core in cores for user in core.users)
        yield f"{listed(at_most(names, _SHARERS_TOLD))} shared CPU {cpu}"


def _sharing(audits: Audits) -> Iterator[str]:
    for profiles, finding in _alike(audits, _shared_cpus):
        yield f"In {profiles}, {finding}, and waited for each other."
    every = [audit for found in audits.values() for audit in found]
    if any(audit.runtime == "namespace" for audit in every):
        yield "The routers ran in network namespaces, not in virtual machines."
    if any(audit.local for audit in every):
        yield "The tester ran on the node itself, and no frame crossed a NIC."
    if any(audit.host.virtual for audit in every):
        yield "The node is itself a virtual machine, so the maxima include its host's pauses."


def _differences(audits: Audits) -> Iterator[str]:
    routers = {profile: found[0].router or UNKNOWN for profile, found in audits.items()}
    if len(set(routers.values())) > 1:
        uses = listed(f"{profile} routes with {_ROUTERS.get(it, it)}" for profile, it in routers.items())
        yield f"The router is one of the knobs: {uses}."
    hosts = [audit.host for found in audits.values() for audit in found if audit.host.known]
    if len({(host.cpu_model, len(host.cpus)) for host in hosts}) > 1:
        yield "The trials ran on different hardware, so the ratios include that difference."
    elif len(nodes := {audit.node for found in audits.values() for audit in found}) > 1:
        yield f"The trials ran on {listed(sorted(nodes))}, so the ratios include whatever else differs between them."


def _trials(run: Run, cells: Sequence[Cell], overloads: bool) -> Iterator[str]:
    campaign = run.record.campaign
    if invalid := sum(not trial.valid for trial in run.trials):
        yield f"Invalid attempts: {invalid:,}. Their delays are not compared, but their loss counts."
    lost, discarded = sum(cell.lost_in_all for cell in cells), sum(cell.discarded.lost for cell in cells)
    if lost and (len(campaign.profiles) > 1 or not overloads):
        among = f", {discarded:,} of them in attempts or intervals that were set aside" * bool(discarded)
        shaped = sum(cell.shaped for cell in cells)
        meant = f" Of these, a shaper dropped {shaped:,} to hold its rate." * bool(shaped)
        yield f"The device lost {counted(lost, 'frame')}{among}.{meant}"
    if campaign.repetitions < ROUNDS_FOR_INTERVAL and len(campaign.profiles) > 1:
        if any(cell.blocks_us for cell in cells):
            yield "The profiles' soaks ran one after the other. Any drift is in their ratios, and not in the intervals."
        else:
            yield f"With fewer than {ROUNDS_FOR_INTERVAL} rounds, ratios are descriptive and have no interval."


def _soaks(run: Run) -> Iterator[str]:
    intervals = [interval for trial in run.trials if trial.valid for interval in trial.intervals]
    if invalid := [interval for interval in intervals if interval.invalid_reasons]:
        worst_ns = max((it.latency_ns[2] for part in invalid for it in part.streams if it.latency_ns), default=0)
        yield (
            f"The tester fell short in {len(invalid):,} of {counted(len(intervals), 'interval')}, whose delays the "
            f"figures leave out. The highest latency in them was {worst_ns / 1000:,.0f} µs."
        )
    for trial in run.trials:
        for before, after in (pair for pair in itertools.pairwise(trial.intervals) if pair[1].resumed_after):
            gap = duration_text(max(0, after.started_unix_ns - before.ended_unix_ns) / 1e9)
            yield (
                f"The soak of {trial.profile} has a gap of {gap} from {clock_time(before.ended_unix_ns)} UTC: "
                f"{after.resumed_after}, and it was resumed."
            )


def _searches(searches: Sequence[SearchCell]) -> Iterator[str]:
    limited = dict.fromkeys(it.profile for it in searches if "tester" in (*it.ndr_pps.limits, *it.pdr_pps.limits))
    if limited:
        yield f"The search was tester-limited for {listed(limited)}: the device may carry more than was found."
    if len({search.profile for search in searches}) > 1:
        yield "Each load is a share of that profile's own NDR, so the profiles were compared at different rates."


def _method(campaign: Campaign, control: Control | None) -> Iterator[str]:
    if control and control.biased:
        yield (
            f"The A/A control found that {campaign.profiles[0].name} differs from itself, which chance gives in one "
            "run of twenty. Distrust differences of the control's size."
        )
    if campaign.grouped and len({profile.boot for profile in campaign.profiles}) > 1:
        yield (
            "To save reboots, profiles that boot differently ran one after the other. Any drift between them is in "
            "their ratios, and not in the intervals."
        )
    for reason, knobs in grouped(campaign.knobs_left_out, campaign.knobs_left_out.get).items():
        yield f"The ablation leaves out {listed(knobs)}, because {reason}."


def _gates(checks: Sequence[Check], accepted: Accepted | None, environment: Environment) -> Iterator[str]:
    for reason, count in Counter(check.reason for check in checks if check.state == "skipped").items():
        yield f"Gate checks that were skipped, because {reason}: {count:,}."
    changed = differences(accepted.environment, environment) if accepted else []
    if kinds := dict.fromkeys(it.kind for it in changed if it.kind in ("campaign", "hardware")):
        yield f"The accepted run differs from this one in its {listed(kinds)}, so the slowdowns include that."


def _floor(cells: Sequence[Cell]) -> Iterator[str]:
    near = [cell.profile for cell in cells if cell.latency_us and "mean" in cell.latency_us.near_floor]
    if near:
        yield f"A mean latency of {listed(dict.fromkeys(near))} lies inside the tail of the tester's own floor."
