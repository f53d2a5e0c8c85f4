"""The `vcpe` command."""

import contextlib
import json
import shlex
import sys
from importlib import metadata
from pathlib import Path
from typing import Annotated

import typer

from vcpe.campaign.loader import load_campaign
from vcpe.campaign.plan import estimate_seconds, plan_blocks
from vcpe.cli import sudo, views
from vcpe.cli.lab import Lab
from vcpe.cli.playbook import Event, Interrupted, Playbooks
from vcpe.cli.progress import Display
from vcpe.errors import InputError, LabError, VcpeError
from vcpe.lab.preflight import Finding
from vcpe.resources import find_campaign, find_inventory
from vcpe.store.folder import load_run
from vcpe.store.recorder import default_folder, due_blocks

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Exit codes: 0 done; 1 an audit failed; 2 bad input; 3 the testbed failed.",
)
out, err = views.plain_console(), views.plain_console(stderr=True)

CampaignName = Annotated[str, typer.Argument(metavar="CAMPAIGN", help="quick, bt-intel, or a campaign file.")]
InventoryName = Annotated[str, typer.Option("-i", "--inventory", help="local, or an Ansible inventory.")]
Verbose = Annotated[bool, typer.Option("-v", "--verbose", help="List each Ansible task.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        out.print(f"vcpe {metadata.version('vcpe')}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Measure what tuning a compute node buys a virtual CPE in latency and jitter."""


@app.command()
def run(
    campaign_name: CampaignName = "quick",
    inventory: InventoryName = "local",
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="RUN_DIR", help="Default: a new one in reports/runs."),
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Run only the trials that RUN_DIR lacks.")] = False,
    verbose: Verbose = False,
) -> None:
    """Build the lab, run a campaign, write its report and clean up."""
    file = find_campaign(campaign_name)
    campaign = load_campaign(file)
    if resume and output is None:
        raise InputError("--resume needs the run to continue. Add -o RUN_DIR.")
    folder = (output or default_folder(campaign)).absolute()
    blocks = due_blocks(folder, campaign, resume)
    if blocks:
        variables = {
            "campaign_file": str(file.absolute()),
            "campaign_output": str(folder),
            "campaign_resume": resume,
        }
        try:
            with Display(err, verbose, folder, blocks) as display:
                lab = Lab(find_inventory(inventory), display.tell)
                # The campaign deploys its own chains, and the report is ours to write and show.
                lab.play_then_clean_up(["site", "campaign"], variables, ["--skip-tags=vnfs,report"])
        except (VcpeError, Interrupted):
            if any(folder.glob("trials/*.json")):
                again = shlex.join(["vcpe", "run", campaign_name, "-i", inventory, "-o", str(folder), "--resume"])
                with contextlib.suppress(OSError):
                    err.print(f"The finished trials are kept. To go on: {again}")
            raise
    _report(folder, require_complete=True)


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
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Check a campaign, and list its trials and the time that they will take."""
    campaign = load_campaign(find_campaign(campaign_name))
    blocks = plan_blocks(campaign)
    if not as_json:
        views.print_plan(out, campaign, blocks)
        return
    trials = [trial.plain() for block in blocks for trial in block.trials]
    planned = {"campaign": campaign.plain(), "trials": trials, "estimated_seconds": estimate_seconds(blocks)}
    print(json.dumps(planned, indent=1))


@app.command()
def report(folder: Annotated[Path, typer.Argument(metavar="RUN_DIR", help="A run folder.")]) -> None:
    """Rebuild a run's summary and reports from its trials."""
    _report(folder, require_complete=False)


def _report(folder: Path, require_complete: bool) -> None:
    stored = load_run(folder)
    # SciPy and Matplotlib take a second to load, which no other command needs to wait for.
    from vcpe.report import build

    summary = build.write_reports(stored)
    views.print_summary(out, summary)
    out.print(f"\nReport: {build.page_path(stored)}")
    if require_complete:
        build.require_every_cell(stored, summary)


def main() -> None:
    try:
        app()
    except (VcpeError, Interrupted) as error:
        with contextlib.suppress(OSError):
            err.print(f"Stopped by {error}." if isinstance(error, Interrupted) else str(error))
        sys.exit(error.exit_code)
