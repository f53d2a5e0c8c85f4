"""What the commands print of plans, hosts and captures."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table

from vcpe.audit.lines import describe
from vcpe.capture.analysis import CaptureAnalysis
from vcpe.cpus.lists import cpu_list
from vcpe.cpus.plan import CpuPlan
from vcpe.cpus.seats import seats_text
from vcpe.precheck.capabilities import Diagnosis
from vcpe.precheck.room import Seating
from vcpe.records.audit import Audit
from vcpe.spec.campaign import Campaign, case_name
from vcpe.spec.plan import Block, estimate_seconds
from vcpe.text import counted, duration_text, printable
from vcpe.wan.reporting import plan_notes

_ROWS_IN_VIEW = 15


def plain_console(stderr: bool = False) -> Console:
    """Users' text is never read as markup, and a path is never broken across lines."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


out, err = plain_console(), plain_console(stderr=True)


def print_table(console: Console, headers: Sequence[str], rows: Sequence[Sequence[str]], numeric: range) -> None:
    """At its natural width: a narrow terminal wraps the lines, where fitting them would cut figures short."""
    columns = [Column(header, justify="right" if index in numeric else "left") for index, header in enumerate(headers)]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, padding=0)
    for row in rows:
        table.add_row(*row)
    table.width = console.measure(table, options=console.options.update_width(1000)).maximum
    console.print(table, crop=False)


def print_plan(console: Console, campaign: Campaign, blocks: Sequence[Block], reboots: dict[str, int]) -> None:
    rows = [
        (
            trial.id,
            str(trial.round),
            trial.profile,
            trial.topology,
            case_name(trial.frame, trial.factors) + ", search" * bool(trial.search),
            *(
                f"{'≤ ' * bool(trial.search or trial.share)}{sum(it.pps for it in streams):,.0f}" if streams else ""
                for streams in trial.traffic.by_direction().values()
            ),
        )
        for block in blocks
        for trial in block.trials
    ]
    took = duration_text(estimate_seconds(blocks))
    whole = f"{campaign.name}: {counted(len(rows), 'trial')} in {counted(len(blocks), 'block')}, about {took}."
    sizes = {"profile": campaign.profiles, "chain": campaign.topologies, "case": campaign.cases}
    cells = " × ".join(counted(len(them), noun) for noun, them in sizes.items())
    console.print(f"{whole}\n{cells} × {counted(campaign.repetitions, 'round')}.\n")
    print_table(console, ("Trial", "Round", "Profile", "Topology", "Frame", "pps up", "pps down"), rows, range(5, 7))
    # Again, where the first has scrolled away.
    console.print(f"\n{whole}" if len(rows) > _ROWS_IN_VIEW else "")
    if campaign.max_repetitions:
        console.print(f"Cells whose gates are undecided go on, to {campaign.max_repetitions:,} rounds at most.")
    for note in plan_notes(campaign):
        console.print(note)
    for node, count in reboots.items():
        console.print(
            f"{node}: {counted(count, 'reboot')} between its blocks, and one first unless it is in the first "
            "block's profile. They are not in that time."
        )


def print_capture(console: Console, found: CaptureAnalysis) -> None:
    rows = [
        (
            *(f"0x{it.ssrc:08X}", it.source, it.destination, str(it.payload_type)),
            f"{it.clock_hz}{'?' * (it.clock_source == 'estimated')}" if it.clock_hz else "–",
            *(f"{count:,}" for count in (it.received, it.lost, it.duplicates, it.reordered, it.restarts)),
            *((f"{jitter.mean:,.0f}", f"{jitter.max:,.0f}") if (jitter := it.rtp_jitter_us) else ("–", "–")),
        )
        for it in found.streams
    ]
    if rows:
        counts = ("Received", "Lost", "Duplicates", "Reordered", "Restarts")
        print_table(console, ("SSRC", "From", "To", "Type", "Hz", *counts, "Jitter", "Max"), rows, range(3, 12))
        console.print("\nJitter is RFC 3550's, in microseconds. ? marks a clock that was estimated.")
    console.print(f"{counted(len(rows), 'RTP stream')} in {counted(found.packets, 'packet')}.")
    others = [f"{count:,} {kind}" for kind, count in found.other_packets.items()]
    console.print(
        f"Not RTP: {', '.join(others)}. " * bool(others) + f"Not understood: {sum(found.not_understood.values()):,}."
    )


def print_cpu_plan(console: Console, plan: CpuPlan, seatings: Sequence[Seating]) -> None:
    rows = [(name, cpu_list(getattr(plan, name)) or "none") for name in ("housekeeping", "pmd", "vnf", "isolated")]
    pages = ", ".join(f"{mb:,} MB on node {node}" for node, mb in plan.hugepages_mb.items())
    console.print(f"For {counted(plan.routers, 'router')}, with the NICs on NUMA node {plan.nic_node}:")
    for name, value in [*rows, ("pmd_cpu_mask", plan.pmd_cpu_mask), ("hugepages", pages)]:
        console.print(f"  {name:14}{value}")
    for note in plan.notes:
        console.print(note)
    for it in seatings:
        console.print(f"{it.name} does not fit: {it.misfit}" if it.misfit else f"{it.name}: {seats_text(it.cpus)}.")


def print_audit(console: Console, audit: Audit) -> None:
    styles = {"applied": "green", "passed": "green", "unavailable": "yellow", "unknown": "yellow", "failed": "red"}
    styles |= {"severe": "red", "moderate": "yellow"}
    console.print(printable(f"{audit.node}, as {audit.profile}"), style="bold")
    for state, sentence in describe(audit):
        console.print(f"  {state:12}", style=styles.get(state), end="")
        console.print(sentence, style=None if state else "dim")


def print_findings(console: Console, host: str, findings: Sequence[Diagnosis]) -> None:
    styles = {"ok": "green", "limited": "yellow", "blocked": "red"}
    console.print(host, style="bold")
    for finding in findings:
        console.print(f"  {finding.state:8}", style=styles[finding.state], end="")
        console.print(f"{finding.subject}: {finding.detail}")
