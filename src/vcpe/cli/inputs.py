"""The commands for the files that users bring: campaigns, CPU listings and captures. None touches a host."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer
from pydantic import ValidationError

from vcpe.capture import analysis as capture_analysis
from vcpe.cli import inventory as inventories
from vcpe.cli import starter, views
from vcpe.cli.options import AsJson, AskVault
from vcpe.cli.views import err, out
from vcpe.cpus import lscpu
from vcpe.cpus.plan import DoesNotFit, Overrides, plan_cpus
from vcpe.errors import InputError
from vcpe.precheck.rack import check_plan, check_rack
from vcpe.precheck.room import seat_campaign
from vcpe.runtimes.table import RUNTIMES
from vcpe.spec.inventory import Inventory
from vcpe.spec.plan import Block, estimate_seconds, plan_blocks
from vcpe.spec.schema import schema_text
from vcpe.spec.variations import fit_to_nodes
from vcpe.store.inputs import open_campaign
from vcpe.text import listed

CampaignName = Annotated[str, typer.Argument(metavar="CAMPAIGN", help="A shipped name, a file, or a run folder.")]
CpuList = Annotated[str | None, typer.Option(metavar="CPUS", help="Choose these CPUs yourself, as in 2-5,18.")]


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="It is made if it does not exist.")],
    inventory: Annotated[
        str,
        typer.Option(
            "-i",
            "--inventory",
            metavar="INVENTORY",
            help="The one to start from: local, local-vms, local-openstack or example-lab.",
        ),
    ] = "local",
    campaign: Annotated[
        str | None, typer.Option(metavar="NAME", help="The shipped campaign to start from. Default: the inventory's.")
    ] = None,
) -> None:
    """Write an inventory and a campaign to edit, and an ansible.cfg for them."""
    out.print(f"Wrote {listed(starter.write_starter(folder, inventory, campaign))}. Edit them, and then:\n")
    out.print(f"  cd {shlex.quote(str(folder))}")
    out.print(f"  vcpe doctor -i {starter.INVENTORY}")
    out.print(f"  vcpe run {starter.CAMPAIGN} -i {starter.INVENTORY}")


def schema() -> None:
    """Print the JSON Schema of campaign files, for an editor."""
    print(schema_text(), end="")


def plan(
    campaign_name: CampaignName,
    inventory: Annotated[
        str | None,
        typer.Option(
            "-i",
            "--inventory",
            metavar="INVENTORY",
            help="Check this inventory, fit an ablation to it, and count its reboots.",
        ),
    ] = None,
    as_json: AsJson = False,
    ask_vault: AskVault = False,
) -> None:
    """Check a campaign, and list its trials and the time that they will take."""
    campaign = open_campaign(campaign_name)
    hosts = None if inventory is None else inventories.read(inventories.open_inventory(inventory, ask_vault))
    campaign = fit_to_nodes(campaign, hosts.nodes) if hosts else campaign
    blocks = plan_blocks(campaign)
    reboots = _on_rack(hosts, blocks) if hosts else {}
    if not as_json:
        views.print_plan(out, campaign, blocks, reboots)
        if campaign.tune:
            from vcpe.tune.lineup import Lineup

            out.print(f"vcpe tune runs other trials: {Lineup(campaign).outlook}")
        return
    trials = [trial.plain() for block in blocks for trial in block.trials]
    planned = {"campaign": campaign.plain(), "trials": trials, "estimated_seconds": estimate_seconds(blocks)}
    print(json.dumps(planned | {"reboots": reboots}, indent=1))


def _on_rack(inventory: Inventory, blocks: list[Block]) -> dict[str, int]:
    """Each server's reboots."""
    check_plan(inventory.testbed, blocks)
    reboots = inventories.reboots(inventory, blocks)
    try:
        check_rack(inventory.testbed, blocks)
    except InputError as error:
        err.print(f"A run would still be refused. {error}")
    return reboots


def cpu_plan(
    file: Annotated[str, typer.Argument(metavar="LSCPU_FILE", help="From lscpu -p, -e or -e -J; - for stdin.")],
    nic_node: Annotated[int | None, typer.Option(min=0, metavar="N", help="The NICs' NUMA node.")] = None,
    routers: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="The VNFs to plan for. Default: 2, or 1 if 2 do not fit.")
    ] = None,
    housekeeping: CpuList = None,
    pmd: CpuList = None,
    vnf: CpuList = None,
    isolated: CpuList = None,
    campaign: Annotated[str | None, typer.Option(metavar="NAME", help="Also seat this campaign's VNFs.")] = None,
    guests: Annotated[bool, typer.Option("--guests", help="The VNFs are guests, and not processes.")] = False,
    as_json: AsJson = False,
) -> None:
    """Choose a server's housekeeping, PMD and router CPUs and its hugepages, as the roles do."""
    given = {"housekeeping": housekeeping, "pmd": pmd, "vnf": vnf, "isolated": isolated}
    try:
        overrides = Overrides.model_validate({"routers": routers, **given})
        planned = plan_cpus(lscpu.read_lscpu(file), nic_node, overrides)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"--{problem['loc'][0]}: {problem['msg'].removeprefix('Value error, ')}") from None
    except DoesNotFit as refusal:
        raise InputError(f"{file}: {refusal}") from None
    runtime = RUNTIMES["qemu" if guests else "namespace"]
    seatings = seat_campaign(planned, runtime, open_campaign(campaign)) if campaign else []
    if as_json:
        print(json.dumps(planned.plain() | {"topologies": [it.plain() for it in seatings]}, indent=1))
    else:
        views.print_cpu_plan(out, planned, seatings)


def analyze(
    file: Annotated[Path, typer.Argument(metavar="CAPTURE", help="A pcap or pcapng file, which may be gzipped.")],
    clock_rate: Annotated[
        int | None,
        typer.Option(min=1, metavar="HZ", help="The clock of dynamic payload types. Default: the SDP's, or estimated."),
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
