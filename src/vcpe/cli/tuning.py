"""The command that searches for a tuning or a capacity. Its library loads SciPy, so it is imported when needed."""

import contextlib
import shlex
import time
from pathlib import Path
from typing import Annotated

import typer

from vcpe.cli import inventory as inventories
from vcpe.cli import job_summary
from vcpe.cli.lab import Lab
from vcpe.cli.options import AskBecome, AskVault, InventoryName, Verbose
from vcpe.cli.playbook import Interrupted
from vcpe.cli.progress import Display
from vcpe.cli.views import err, out
from vcpe.errors import AuditError, InputError, LabError, VcpeError
from vcpe.resources import find_campaign
from vcpe.store.recorder import default_folder

_ENDING_S = 10  # of the budget, for cleaning up and writing the page


@job_summary.telling_failure()
def tune(
    name: Annotated[
        str | None, typer.Argument(metavar="CAMPAIGN", help="A name or a file. With --resume, the search's own.")
    ] = None,
    inventory: InventoryName = "local",
    output: Annotated[
        Path | None,
        typer.Option(
            "-o", "--output", metavar="DIR", help="The search's folder. Default: a new one in reports/searches."
        ),
    ] = None,
    budget: Annotated[str, typer.Option(metavar="TIME", help="The longest that it may take, such as 2h.")] = "",
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the search in DIR.")] = False,
    verbose: Verbose = False,
    ask_vault: AskVault = False,
    ask_become: AskBecome = False,
) -> None:
    """Find the cheapest tuning that meets the SLA, or the most tenants or traffic that a node holds."""
    began = time.monotonic()
    from vcpe.cli import result_views
    from vcpe.tune import folder, lineup, outputs, steps

    if resume and output is None:
        raise InputError("--resume needs the search to continue. Add -o DIR.")
    if name is None and not resume:
        raise InputError('No campaign is named. Give one that has a "tune", such as cheapest or capacity.')
    budget_s, name = steps.read_budget(budget), name or str(output)
    is_search = (Path(name).expanduser() / folder.RECORD).is_file()
    source = (Path(name).expanduser() if is_search else find_campaign(name)).absolute()
    lineup.require_tunable(campaign := folder.open_tunable(str(source)))
    access = inventories.open_inventory(inventory, ask_vault, ask_become)
    place = (output or default_folder(campaign, folder.SEARCHES)).absolute()
    if not (folder.admit(place, campaign, resume) and folder.Tuner.open(place).save().is_complete):
        err.print(f"{campaign.name} on {inventory}: {lineup.Lineup(campaign).outlook}")
        left = f"{max(1, budget_s - _ENDING_S - (time.monotonic() - began)):.0f} s" if budget_s else ""
        variables = {"file": str(source), "output": str(place), "resume": resume, "budget": left}
        try:
            with Display(err, verbose, is_timed=True) as display:
                named = {f"campaign_{key}": value for key, value in variables.items()}
                Lab(access, display.tell).play_then_clean_up(["tune"], named, ["--skip-tags=report"])
        except (LabError, AuditError, Interrupted):
            with contextlib.suppress(OSError, VcpeError):
                outputs.write_outputs(place)
                again = shlex.join(["vcpe", "tune", "-i", inventory, "-o", str(place), "--resume"])
                err.print(f"The finished trials are kept. To go on: {again}")
            raise
    told = outputs.write_outputs(place)
    result_views.print_search(out, told)
    job_summary.add(campaign.name, (line.text for line in told.lines))
    if not told.result.confirmed:
        raise typer.Exit(1)
