"""The `vcpe` command."""

import contextlib
import json
import sys
from importlib import metadata
from pathlib import Path
from typing import Annotated

import typer
from pydantic import ValidationError

from vcpe.audit.records import Audit
from vcpe.campaign.plan import estimate_seconds, plan_blocks
from vcpe.capture import analysis as capture_analysis
from vcpe.cli import inventory as inventories
from vcpe.cli import results, runs, sudo, views
from vcpe.cli.lab import Lab
from vcpe.cli.options import AsJson, InventoryName, Verbose
from vcpe.cli.playbook import Event, Interrupted, Playbooks
from vcpe.cli.progress import Display
from vcpe.cli.views import err, out
from vcpe.cpus import lscpu
from vcpe.cpus.plan import DoesNotFit, Wishes, plan_cpus
from vcpe.errors import InputError, LabError, VcpeError
from vcpe.lab.preflight import Finding
from vcpe.resources import find_inventory
from vcpe.store.inputs import open_campaign

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Exit codes: 0 done; 1 a gate or an audit failed; 2 bad input; 3 the testbed failed.",
)

CampaignName = Annotated[str, typer.Argument(metavar="CAMPAIGN", help="A shipped name, a file, or a run folder.")]
CpuList = Annotated[str | None, typer.Option(metavar="CPUS", help="Set these yourself, as in 2-5,18.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        out.print(f"vcpe {metadata.version('vcpe')}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Measure what tuning a compute node buys a virtual CPE in latency and jitter."""


for command in (runs.run, runs.nightly, results.report, results.compare, results.trend, results.accept):
    app.command()(command)


@app.command()
def up(inventory: InventoryName = "local", verbose: Verbose = False) -> None:
    """Build the lab, prove that it forwards, and leave it running."""
    with Display(err, verbose) as display:
        Lab(find_inventory(inventory), display.tell).play_then_clean_up(["site"], keep=True)
    out.print('The lab is up, and frames pass both ways. "vcpe down" removes it.')


@app.command()
def down(inventory: InventoryName = "local", verbose: Verbose = False) -> None:
    """Remove every process, namespace, mount and hugepage that the lab made."""
    with Display(err, verbose) as display:
        Lab(find_inventory(inventory), display.tell).play(["teardown"], interruptible=False)
    out.print("The lab is down.")


@app.command()
def audit(inventory: InventoryName = "local", as_json: AsJson = False) -> None:
    """Read each host's tuning back from the running system, and judge it by its profile. Changes nothing."""
    audits: list[Audit] = []

    def collect(event: Event) -> None:
        if event["event"] == "audit":
            audits.append(Audit(**event["audit"]))

    try:
        Lab(find_inventory(inventory), collect).play(["audit"])
    finally:
        audits.sort(key=lambda found: found.node)
        if as_json and audits:
            print(json.dumps([found.plain() for found in audits], indent=1))
        for found in [] if as_json else audits:
            views.print_audit(out, found)


@app.command()
def doctor(inventory: InventoryName = "local") -> None:
    """Say what can run here, and how to mend what cannot. Changes nothing."""
    hosts = find_inventory(inventory)
    findings: list[Finding] = []

    def show(event: Event) -> None:
        if event["event"] == "findings":
            found = [Finding(**finding) for finding in event["findings"]]
            views.print_findings(out, event["host"], found)
            findings.extend(found)

    variables = {"__preflight_sudo_asks": sudo.needs_password(hosts)}
    Playbooks(hosts, ["doctor"], variables, show).run()
    if any(finding.state == "blocked" for finding in findings):
        raise LabError("No campaign can run until what is blocked is mended.")


@app.command()
def plan(
    campaign_name: CampaignName,
    inventory: Annotated[
        str | None, typer.Option("-i", "--inventory", help="Fit an ablation to it, and count its reboots.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check a campaign, and list its trials and the time that they will take."""
    hosts = None if inventory is None else find_inventory(inventory)
    campaign = runs.campaign_for(campaign_name, hosts) if hosts else open_campaign(campaign_name)
    blocks = plan_blocks(campaign)
    reboots = inventories.reboots(hosts, blocks) if hosts else {}
    if not as_json:
        views.print_plan(out, campaign, blocks, reboots)
        return
    trials = [trial.plain() for block in blocks for trial in block.trials]
    planned = {"campaign": campaign.plain(), "trials": trials, "estimated_seconds": estimate_seconds(blocks)}
    print(json.dumps(planned | {"reboots": reboots}, indent=1))


@app.command()
def cpu_plan(
    file: Annotated[str, typer.Argument(metavar="LSCPU_FILE", help="From lscpu -p, -e or -e -J; - for stdin.")],
    nic_node: Annotated[int | None, typer.Option(min=0, metavar="N", help="The NICs' NUMA node.")] = None,
    routers: Annotated[int | None, typer.Option(min=0, metavar="N", help="Default: 2, or 1 if 2 do not fit.")] = None,
    housekeeping: CpuList = None,
    pmd: CpuList = None,
    vnf: CpuList = None,
    isolated: CpuList = None,
    as_json: AsJson = False,
) -> None:
    """Choose a server's housekeeping, PMD and router CPUs and its hugepages, as the roles do."""
    given = {"housekeeping": housekeeping, "pmd": pmd, "vnf": vnf, "isolated": isolated}
    try:
        wishes = Wishes.model_validate({"routers": routers, **given})
        planned = plan_cpus(lscpu.read_lscpu(file), nic_node, wishes)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"--{problem['loc'][0]}: {problem['msg'].removeprefix('Value error, ')}") from None
    except DoesNotFit as refusal:
        raise InputError(f"{file}: {refusal}") from None
    if as_json:
        print(planned.model_dump_json(indent=1))
    else:
        views.print_cpu_plan(out, planned)


@app.command()
def analyze(
    file: Annotated[Path, typer.Argument(metavar="CAPTURE", help="A pcap or pcapng file, which may be gzipped.")],
    clock_rate: Annotated[
        int | None, typer.Option(min=1, metavar="HZ", help="Of dynamic payload types. Default: estimated.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Give the loss and jitter of each RTP stream in a capture."""
    found = capture_analysis.analyze(file, clock_rate)
    for warning in found.warnings:
        err.print(f"{file}: {warning}")
    if as_json:
        print(found.model_dump_json(indent=1))
    else:
        views.print_capture(out, found)


def main() -> None:
    try:
        app()
    except (VcpeError, Interrupted) as error:
        with contextlib.suppress(OSError):
            err.print(f"Stopped by {error}." if isinstance(error, Interrupted) else str(error))
        sys.exit(error.exit_code)
