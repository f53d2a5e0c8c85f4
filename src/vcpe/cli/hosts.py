"""The commands that act on an inventory's hosts, and measure nothing."""

import json

from vcpe.cli import sudo, views
from vcpe.cli.inventory import open_inventory
from vcpe.cli.lab import Lab
from vcpe.cli.options import AsJson, AskBecome, AskVault, InventoryName, Verbose
from vcpe.cli.playbook import Event, Playbooks
from vcpe.cli.progress import Display
from vcpe.cli.views import err, out
from vcpe.errors import LabError
from vcpe.precheck.capabilities import Diagnosis
from vcpe.records.audit import Audit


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


def audit(
    inventory: InventoryName = "local",
    as_json: AsJson = False,
    ask_vault: AskVault = False,
    ask_become: AskBecome = False,
) -> None:
    """Read each host's tuning back from the running system, and judge it by its profile. Changes nothing."""
    audits: list[Audit] = []

    def collect(event: Event) -> None:
        if event["event"] == "audit":
            audits.append(Audit(**event["audit"]))
        elif event["event"] == "notice":
            err.print(event["notice"])

    try:
        Lab(open_inventory(inventory, ask_vault, ask_become), collect).play(["audit"])
    finally:
        audits.sort(key=lambda found: found.node)
        if as_json and audits:
            print(json.dumps([found.plain() for found in audits], indent=1))
        for found in [] if as_json else audits:
            views.print_audit(out, found)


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
