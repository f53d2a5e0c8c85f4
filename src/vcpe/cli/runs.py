"""The commands that run a campaign."""

import contextlib
import shlex
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from vcpe.analysis.accepted import open_accepted
from vcpe.cli import inventory as inventories
from vcpe.cli import job_summary, results
from vcpe.cli.lab import Lab
from vcpe.cli.options import AskBecome, AskVault, InventoryName, Label, Strict, Verbose
from vcpe.cli.playbook import Access, Interrupted
from vcpe.cli.progress import Display
from vcpe.cli.views import err
from vcpe.errors import AuditError, GateError, InputError, LabError, VcpeError
from vcpe.history import folder as history
from vcpe.resources import find_campaign
from vcpe.spec.campaign import Campaign
from vcpe.spec.plan import estimate_seconds
from vcpe.store.admission import due_blocks
from vcpe.store.folder import load_run
from vcpe.store.inputs import open_campaign, read_label
from vcpe.store.recorder import default_folder
from vcpe.text import counted, duration_text

_CAMPAIGN = "A name, a file, or a run folder to repeat."


def _measure(
    name: str,
    campaign: Campaign,
    inventory: str,
    access: Access,
    folder: Path,
    verbose: bool,
    label: str | None,
    resume: bool = False,
    accepted: Path | None = None,
    ignore_audit: bool = False,
) -> None:
    blocks = due_blocks(folder, campaign, resume)
    if not blocks and campaign.max_repetitions:
        # Here, because SciPy takes a second to load.
        from vcpe.analysis.further import further_blocks

        blocks = further_blocks(load_run(folder))
    if not blocks:
        return
    optional = {
        "campaign_accepted": accepted and str(accepted.absolute()),
        "audit_ignore_failure": ignore_audit,
        "campaign_label": label,
    }
    variables = {
        "campaign_file": str(find_campaign(name).absolute()),
        "campaign_output": str(folder),
        "campaign_resume": resume,
        # One that is not given may be set in the inventory.
        **{variable: value for variable, value in optional.items() if value},
    }
    trials = counted(sum(len(block.trials) for block in blocks), "trial")
    err.print(f"{campaign.name} on {inventory}: {trials}, about {duration_text(estimate_seconds(blocks))}.")
    try:
        with Display(err, verbose, folder, blocks) as display:
            # The report is ours to write and show.
            lab = Lab(access, display.tell)
            lab.play_then_clean_up(["campaign"], variables, ["--skip-tags=report"])
    except (LabError, AuditError, Interrupted):
        if any(folder.glob("trials/*.json")):
            again = ["vcpe", "run", "-i", inventory, "-o", str(folder), "--resume", *["--ignore-audit"] * ignore_audit]
            again += ["--ask-vault-pass"] * bool(access.vault_password) + ["--ask-become-pass"] * bool(
                access.become_password
            )
            with contextlib.suppress(OSError):
                err.print(f"The finished trials are kept. To go on: {shlex.join(again)}")
        raise


@job_summary.telling_failure()
def run(
    name: Annotated[
        str | None, typer.Argument(metavar="[CAMPAIGN]", help=f"{_CAMPAIGN} Default: the inventory's, or quick.")
    ] = None,
    inventory: InventoryName = "local",
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="RUN_DIR", help="The run folder. Default: a new one in reports/runs."),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Run the trials that RUN_DIR lacks, of its own campaign.")
    ] = False,
    accepted: Annotated[
        Path | None, typer.Option(metavar="RUN_DIR", help="The earlier run that max_slowdown gates refer to.")
    ] = None,
    ignore_audit: Annotated[
        bool, typer.Option("--ignore-audit", help="Measure even where an audit fails. The report says so.")
    ] = False,
    label: Label = None,
    strict: Strict = False,
    verbose: Verbose = False,
    ask_vault: AskVault = False,
    ask_become: AskBecome = False,
) -> None:
    """Build the lab, run a campaign, write its report and clean up."""
    access = inventories.open_inventory(inventory, ask_vault, ask_become)
    if resume and output is None:
        raise InputError("--resume needs the run to continue. Add -o RUN_DIR.")
    if name is None:
        begun = resume and output and (output / "run.json").exists()
        name = str(output) if begun else inventories.read(access).campaign_file or "quick"
    campaign = inventories.fitted(open_campaign(name), access)
    if accepted:
        # The playbook would refuse it too, but only after sudo's prompt.
        open_accepted(str(accepted), campaign)
    folder = (output or default_folder(campaign)).absolute()
    _measure(
        name, campaign, inventory, access, folder, verbose, read_label(label, folder), resume, accepted, ignore_audit
    )
    results.write_report(load_run(folder), folder, require_complete=True, strict=strict)


@job_summary.telling_failure()
def nightly(
    name: Annotated[str, typer.Argument(metavar="[CAMPAIGN]", help=f"{_CAMPAIGN} Default: nightly.")] = "nightly",
    inventory: InventoryName = "local",
    folder: Annotated[
        Path | None,
        typer.Option("--history", metavar="DIR", help="The history's folder. Default: ~/.local/state/vcpe/history."),
    ] = None,
    keep_days: Annotated[int, typer.Option(min=1, max=36500, metavar="N", help="Remove nights that are older.")] = 400,
    min_free_mb: Annotated[int, typer.Option(min=0, metavar="N", help="Run nothing with less disk space.")] = 1000,
    label: Label = None,
    strict: Strict = False,
    verbose: Verbose = False,
    ask_vault: AskVault = False,
    ask_become: AskBecome = False,
) -> None:
    """Run a campaign, add it to the history, write the trend page, and judge the gates."""
    access = inventories.open_inventory(inventory, ask_vault, ask_become)
    campaign = inventories.fitted(open_campaign(name), access)
    kept = (folder or history.default_history()).expanduser().absolute()
    tonight = default_folder(campaign, kept)
    note = history.Note(started=datetime.now(UTC), label=read_label(label, tonight))
    accepted = history.prepare(kept)
    history.prune(kept, keep_days, accepted)
    history.begin_night(tonight, note)
    try:
        history.require_room(kept, min_free_mb)
        against = accepted if campaign.needs_accepted else None
        _measure(name, campaign, inventory, access, tonight, verbose, note.label, accepted=against)
        results.write_report(load_run(tonight), tonight, require_complete=True, strict=strict)
    except (VcpeError, Interrupted) as error:
        with contextlib.suppress(VcpeError, OSError):
            failure = None if isinstance(error, GateError) else str(error)
            history.write_note(tonight, note.model_copy(update={"failure": failure}))
            results.trend(kept)
        raise
    history.write_note(tonight, note.model_copy(update={"failure": None}))
    if campaign.needs_accepted and not accepted:
        try:
            results.accept(tonight)
        except InputError as error:
            err.print(f"Not accepted: {error}")
    results.trend(kept)
