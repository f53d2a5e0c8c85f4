"""The commands that run a campaign."""

import contextlib
import shlex
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from vcpe.campaign.campaign import Campaign
from vcpe.cli import inventory as inventories
from vcpe.cli import results
from vcpe.cli.lab import Lab
from vcpe.cli.options import InventoryName, Verbose
from vcpe.cli.playbook import Interrupted
from vcpe.cli.progress import Display
from vcpe.cli.views import err
from vcpe.errors import GateError, InputError, VcpeError
from vcpe.history import folder as history
from vcpe.resources import find_campaign, find_inventory
from vcpe.store.inputs import open_accepted, open_campaign
from vcpe.store.recorder import default_folder, due_blocks

_CAMPAIGN = "A name, a file, or a run folder to repeat."


def campaign_for(name: str, inventory: Path) -> Campaign:
    """Listing an inventory takes a second, which only an ablation or a grouped order needs."""
    campaign = open_campaign(name)
    depends = campaign.grouped or any(profile.without for profile in campaign.profiles)
    return open_campaign(name, inventories.nodes(inventory)) if depends else campaign


def _measure(name: str, inventory: str, folder: Path, verbose: bool, resume: bool = False, **more: object) -> None:
    hosts = find_inventory(inventory)
    if not (blocks := due_blocks(folder, campaign_for(name, hosts), resume)):
        return
    variables = {
        "campaign_file": str(find_campaign(name).absolute()),
        "campaign_output": str(folder),
        "campaign_resume": resume,
        # One that is not given may be set in the inventory.
        **{variable: value for variable, value in more.items() if value},
    }
    try:
        with Display(err, verbose, folder, blocks) as display:
            # The report is ours to write and show.
            Lab(hosts, display.tell).play_then_clean_up(["campaign"], variables, ["--skip-tags=report"])
    except (VcpeError, Interrupted):
        if any(folder.glob("trials/*.json")):
            again = shlex.join(["vcpe", "run", name, "-i", inventory, "-o", str(folder), "--resume"])
            with contextlib.suppress(OSError):
                err.print(f"The finished trials are kept. To go on: {again}")
        raise


def run(
    name: Annotated[
        str | None, typer.Argument(metavar="[CAMPAIGN]", help=f"{_CAMPAIGN} Default: the inventory's, or quick.")
    ] = None,
    inventory: InventoryName = "local",
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="RUN_DIR", help="Default: a new one in reports/runs."),
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Run only the trials that RUN_DIR lacks.")] = False,
    accepted: Annotated[
        Path | None, typer.Option(metavar="RUN_DIR", help="The earlier run that max_slowdown gates refer to.")
    ] = None,
    ignore_audit: Annotated[
        bool, typer.Option("--ignore-audit", help="Measure even where an audit fails. The report says so.")
    ] = False,
    verbose: Verbose = False,
) -> None:
    """Build the lab, run a campaign, write its report and clean up."""
    hosts = find_inventory(inventory)
    name = inventories.default_campaign(hosts) if name is None else name
    campaign = open_campaign(name)
    if resume and output is None:
        raise InputError("--resume needs the run to continue. Add -o RUN_DIR.")
    earlier = str(accepted.absolute()) if accepted else ""
    open_accepted(earlier, campaign)
    folder = (output or default_folder(campaign)).absolute()
    _measure(name, inventory, folder, verbose, resume, campaign_accepted=earlier, audit_ignore_failure=ignore_audit)
    results.write_report(folder, require_complete=True)


def nightly(
    name: Annotated[str, typer.Argument(metavar="[CAMPAIGN]", help=f"{_CAMPAIGN} Default: nightly.")] = "nightly",
    inventory: InventoryName = "local",
    folder: Annotated[
        Path | None, typer.Option("--history", metavar="DIR", help="Default: ~/.local/state/vcpe/history.")
    ] = None,
    keep_days: Annotated[int, typer.Option(min=1, max=36500, metavar="N", help="Older nights are removed.")] = 400,
    min_free_mb: Annotated[int, typer.Option(min=0, metavar="N", help="With less space, nothing runs.")] = 1000,
    verbose: Verbose = False,
) -> None:
    """Run a campaign, add it to the history, write the trend page, and judge the gates."""
    campaign = campaign_for(name, find_inventory(inventory))
    kept = (folder or history.default_history()).expanduser().absolute()
    history.prepare(kept)
    accepted, tonight = history.accepted_run(kept), default_folder(campaign, kept)
    history.prune(kept, keep_days, accepted)
    note = history.Note(started=datetime.now(UTC))
    history.begin_night(tonight, note)
    try:
        history.require_room(kept, min_free_mb)
        earlier = str(accepted) if accepted and campaign.needs_accepted else ""
        _measure(name, inventory, tonight, verbose, campaign_accepted=earlier)
        results.write_report(tonight, require_complete=True)
    except (VcpeError, Interrupted) as error:
        cause = f"Stopped by {error}." if isinstance(error, Interrupted) else str(error)
        with contextlib.suppress(VcpeError, OSError):
            _end_night(tonight, note, None if isinstance(error, GateError) else cause)
        raise
    _end_night(tonight, note, None)
    if campaign.needs_accepted and not accepted:
        results.accept(tonight)


def _end_night(run: Path, note: history.Note, failure: str | None) -> None:
    history.write_note(run, note.model_copy(update={"failure": failure}))
    results.trend(run.parent)
