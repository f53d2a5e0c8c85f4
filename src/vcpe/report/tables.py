"""The report's tables as plain text, for the terminal, HTML and Markdown to lay out."""

from collections.abc import Sequence
from dataclasses import dataclass

from vcpe.analysis.caveats import audits_by_profile
from vcpe.analysis.summary import Summary
from vcpe.audit.records import Audit
from vcpe.report.wording import MISSING, case, figure, interval, ratio, significant, verdict
from vcpe.store.folder import Run
from vcpe.text import counted


@dataclass(frozen=True)
class Table:
    headers: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]
    numeric: range = range(0)  # the columns to set flush right


def overview(summary: Summary) -> Table:
    means = {
        (found.topology, case(found), found.candidate): found
        for found in summary.comparisons
        if found.metric == "latency_mean"
    }
    rows = []
    for cell in summary.cells:
        mean = means.get((cell.topology, case(cell), cell.profile))
        rows.append(
            (
                *(cell.topology, case(cell), cell.profile),
                *(figure(cell.latency_us, name) for name in ("mean", "p99", "max")),
                figure(cell.jitter_us, "mean"),
                f"{cell.lost:,}" if cell.valid_trials else MISSING,
                *((ratio(mean.ratio), interval(mean), verdict(mean)) if mean else ("", "", "")),
            )
        )
    headers = (
        "Topology",
        "Frame",
        "Profile",
        "Mean",
        "p99",
        "Max",
        "Jitter",
        "Lost",
        "Ratio",
        "95 %",
        "Verdict",
    )
    return Table(headers, rows, range(3, 10))


def latency(summary: Summary) -> Table:
    names = ("min", "mean", "p50", "p90", "p99", "p99_9", "p99_99", "max")
    rows = [
        (cell.topology, case(cell), cell.profile, *(figure(cell.latency_us, name) for name in names))
        for cell in summary.cells
    ]
    return Table(("Topology", "Frame", "Profile", *(name.replace("_", ".") for name in names)), rows, range(3, 11))


def jitter_and_loss(summary: Summary) -> Table:
    rows = [
        (
            *(cell.topology, case(cell), cell.profile),
            *(figure(cell.jitter_us, name) for name in ("mean", "p99", "max")),
            *(f"{count:,}" for count in (cell.sent, cell.lost, cell.reordered, cell.duplicates)),
            *(f"{count:,}" for count in (cell.valid_trials, cell.invalid_trials)),
        )
        for cell in summary.cells
    ]
    headers = ("Jitter mean", "p99", "max", "Sent", "Lost", "Reordered", "Duplicates", "Valid", "Invalid")
    return Table(("Topology", "Frame", "Profile", *headers), rows, range(3, 12))


def comparisons(summary: Summary) -> Table:
    rows = [
        (
            *(found.topology, case(found), found.candidate, found.metric.replace("_", " ")),
            *(str(found.rounds), ratio(found.ratio), interval(found), verdict(found)),
        )
        for found in summary.comparisons
    ]
    headers = ("Topology", "Frame", "Candidate", "Metric", "Rounds", "Ratio", "95 %", "Verdict")
    return Table(headers, rows, range(4, 7))


def loss_comparisons(summary: Summary) -> Table:
    """Only where the two sides differ."""
    rows = [
        (
            *(found.topology, case(found), found.candidate, significant(found.difference, 2)),
            MISSING if found.low is None else f"{found.low:.2g} to {found.high:.2g}",
            found.verdict,
        )
        for found in summary.loss_comparisons
        if found.difference
    ]
    return Table(("Topology", "Frame", "Candidate", "Points of loss", "95 %", "Verdict"), rows, range(3, 5))


def _audits(run: Run) -> list[tuple[str, list[Audit]]]:
    """Each profile's, and then the tester's."""
    testers = [trial.audit.tester for trial in run.trials if trial.audit.tester]
    return [*audits_by_profile(run).items(), *([("the tester's host", testers)] if testers else [])]


def knobs(run: Run) -> Table:
    """A knob has more than one row where it read differently, as CPUs do between topologies."""
    rows = [
        (
            profile,
            knob.name,
            knob.wanted,
            knob.found,
            knob.state + (f": {knob.reason}" if knob.reason else ""),
        )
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
            for fact, value in audit.platform.items():
                held.setdefault((audit.node, fact, value), {})[profile] = None
    rows = [
        (host, fact if on_host[host] == set(profiles) else f"{fact} ({', '.join(profiles)})", value)
        for (host, fact, value), profiles in held.items()
    ]
    return Table(("Host", "Fact", "Value"), sorted(rows, key=lambda row: row[0]))


def environment(run: Run) -> Table:
    record, campaign = run.record, run.record.campaign
    rows = [("Started", f"{record.started:%Y-%m-%d %H:%M} UTC"), ("Inventory", record.inventory)]
    for name, load in (("Upstream", campaign.upstream), ("Downstream", campaign.downstream)):
        rate = load.rate or ("a share of the NDR" if campaign.search else "as captured")
        rows.append(
            (
                name,
                f"{rate}, {counted(load.flows, 'flow')}, DSCP {load.dscp}"
                + (f", frame {load.frame.name}" if load.frame else ""),
            )
        )
    rows.append(("Each trial", f"{campaign.warmup_s:g} s of warm-up, then {campaign.duration_s:g} s measured"))
    rows.append(("Rounds", f"{campaign.repetitions}, interleaved with seed {record.seed}"))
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


def invalid_attempts(run: Run) -> Table:
    rows = []
    for trial in run.trials:
        if not trial.valid:
            rows.append(
                (
                    *(f"{trial.id}-{trial.attempt}", trial.topology, case(trial), trial.profile),
                    significant(trial.max_ns / 1000) if trial.max_ns else MISSING,
                    "; ".join(trial.invalid_reasons),
                )
            )
    return Table(("Attempt", "Topology", "Frame", "Profile", "Max µs", "Reason"), rows, range(4, 5))
