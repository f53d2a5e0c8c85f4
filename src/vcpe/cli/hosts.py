"""The commands that act on an inventory's hosts, and measure nothing."""

import json
from pathlib import Path
from typing import Annotated

import typer

from vcpe.audit.snapshots.reading import audit_snapshot
from vcpe.cli import sudo, views
from vcpe.cli.inventory import open_inventory
from vcpe.cli.lab import Lab
from vcpe.cli.options import INVENTORY, AsJson, AskBecome, AskVault, InventoryName, Verbose
from vcpe.cli.playbook import Event, Playbooks
from vcpe.cli.progress import Display
from vcpe.cli.views import err, out
from vcpe.errors import InputError, LabError
from vcpe.precheck.capabilities import Diagnosis
from vcpe.records.audit import Audit
from vcpe.store.files import require_writable


def up(
    inventory: InventoryName = "local",
    verbose: Verbose = False,
    ask_vault: AskVault = False,
    ask_become: AskBecome = False,
) -> None:
    """Build the lab, prove that it forwards, and leave it running."""
    with Display(err, verbose) as display:
        Lab(open_inventory(inventory, ask_vault, ask_become), display.tell).play_then_clean_up(["site"], keep=True)
    out.print('The lab is up, and frames pass both ways. "vcpe down" removes it.')


def down(
    inventory: InventoryName = "local",
    verbose: Verbose = False,
    ask_vault: AskVault = False,
    ask_become: AskBecome = False,
) -> None:
    """Remove every process, namespace, mount and hugepage that the lab made."""
    with Display(err, verbose) as display:
        Lab(open_inventory(inventory, ask_vault, ask_become), display.tell).play(["teardown"], interruptible=False)
    out.print("The lab is down.")


def _show(audits: list[Audit], as_json: bool) -> None:
    audits.sort(key=lambda found: found.node)
    if as_json and audits:
        print(json.dumps([found.plain() for found in audits], indent=1))
    for found in [] if as_json else audits:
        views.print_audit(out, found)


def audit(
    snapshot: Annotated[
        Path | None,
        typer.Argument(
            metavar="[SNAPSHOT]",
            help='A sosreport, a sysinfo.tgz, or what "vcpe snapshot" saved: an archive or a folder.',
        ),
    ] = None,
    inventory: Annotated[str | None, INVENTORY] = None,
    as_json: AsJson = False,
    ask_vault: AskVault = False,
    ask_become: AskBecome = False,
) -> None:
    """Judge each host's tuning by its profile, or advise on a node that others built. Changes nothing."""
    if snapshot and inventory:
        raise InputError(f"{snapshot}: a snapshot needs no inventory. Give it or -i, and not both.")
    if snapshot:
        _show(audit_snapshot(snapshot.expanduser()), as_json)
        return
    audits: list[Audit] = []

    def collect(event: Event) -> None:
        if event["event"] == "audit":
            audits.append(Audit(**event["audit"]))
        elif event["event"] == "notice":
            err.print(event["notice"])

    try:
        Lab(open_inventory(inventory or "local", ask_vault, ask_become), collect).play(["audit"])
    finally:
        _show(audits, as_json)


def snapshot(
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="The folder for each host's file.")],
    inventory: InventoryName = "local",
    ask_vault: AskVault = False,
    ask_become: AskBecome = False,
) -> None:
    """Save what an audit reads of each host, to audit it elsewhere. Changes nothing, and saves no secret."""
    folder = output.expanduser().absolute()
    require_writable(folder)

    def show(event: Event) -> None:
        if event["event"] == "saved":
            out.print(event["saved"])

    Lab(open_inventory(inventory, ask_vault, ask_become), show).play(["snapshot"], {"snapshot_output": str(folder)})


def doctor(inventory: InventoryName = "local", ask_vault: AskVault = False, ask_become: AskBecome = False) -> None:
    """Say what can run here, and how to fix what cannot. Changes nothing."""
    hosts = open_inventory(inventory, ask_vault, ask_become)
    findings: list[Diagnosis] = []

    def show(event: Event) -> None:
        if event["event"] == "findings":
            found = [Diagnosis(**finding) for finding in event["findings"]]
            views.print_findings(out, event["host"], found)
            findings.extend(found)

    variables = {"__doctor_sudo_asks": sudo.needs_password(hosts)}
    Playbooks(hosts, ["doctor"], variables, show).run()
    if any(finding.state == "blocked" for finding in findings):
        raise LabError("No campaign can run until what is blocked is fixed.")
