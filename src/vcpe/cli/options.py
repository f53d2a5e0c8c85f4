"""The arguments that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

INVENTORY = typer.Option(
    "-i",
    "--inventory",
    metavar="INVENTORY",
    help="The hosts: local, local-vms, local-openstack, or an Ansible inventory.",
)
InventoryName = Annotated[str, INVENTORY]
RunFolder = Annotated[Path, typer.Argument(metavar="RUN_DIR", help="A run folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Verbose = Annotated[bool, typer.Option("-v", "--verbose", help="List each Ansible task.")]
Strict = Annotated[bool, typer.Option("--strict", help="Exit with 4 if any gate is undecided.")]
Label = Annotated[
    str | None,
    typer.Option(metavar="TEXT", help="Your words for the run, such as a commit. Reports and trends show them."),
]
AskVault = Annotated[
    bool, typer.Option("-J", "--ask-vault-pass", help="Ask for the password of the inventory's vault.")
]
AskBecome = Annotated[bool, typer.Option("-K", "--ask-become-pass", help="Ask for the hosts' sudo password.")]
