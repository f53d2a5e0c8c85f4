"""Whether a folder may take a run, and what is left of it. Nothing here writes, so it can refuse before any change."""

from collections.abc import Sequence
from pathlib import Path

from vcpe.errors import InputError
from vcpe.spec.campaign import Campaign
from vcpe.spec.host_vars import HostVars
from vcpe.spec.plan import Block, plan_blocks
from vcpe.store.files import is_partial, require_writable
from vcpe.store.folder import Run, load_run


def begun_run(folder: Path, campaign: Campaign, resume: bool) -> Run | None:
    """The run to go on with, or None where the folder is free."""
    require_writable(folder)
    if not folder.is_dir() or all(map(is_partial, folder.iterdir())):
        return None
    if not resume:
        raise InputError(f"{folder}: not empty, and a run is never overwritten. Choose a new folder, or resume.")
    run = load_run(folder)
    require_same_campaign(folder, run.record.campaign, campaign)
    return run


def require_same_campaign(folder: Path, begun: Campaign, campaign: Campaign) -> None:
    if changed := [key for key, value in begun if getattr(campaign, key) != value]:
        raise InputError(
            f"{folder}: began with another campaign (it differs in {', '.join(changed)}). "
            "Resume with the campaign as it was, or choose a new folder."
        )


def due_blocks(folder: Path, campaign: Campaign, resume: bool, nodes: Sequence[HostVars] = ()) -> list[Block]:
    if (run := begun_run(folder, campaign, resume)) is None:
        return plan_blocks(campaign)
    if nodes:
        require_same_nodes(run, nodes)
    return plan_blocks(campaign, run.finished_ids(), run.further_rounds())


def require_same_nodes(run: Run, nodes: Sequence[HostVars]) -> None:
    """A forgotten -i would pool the frames of two labs in one cell."""
    runtimes = {node.name: node.runtime for node in nodes}
    # A WAN without a vCPE has no routers of the runtime's.
    has_routers = any(topology.routers for topology in run.record.campaign.topologies)
    for trial in run.trials:
        node, runtime = trial.audit.node, trial.audit.runtime
        if node not in runtimes or (has_routers and runtime not in (None, runtimes[node])):
            raise InputError(
                f"{run.path}: began on {node} with lab_runtime {runtime}, which this inventory lacks. "
                f"Resume with the inventory that it had ({run.record.shown_inventory}), or choose a new folder."
            )
