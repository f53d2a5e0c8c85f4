"""The accepted run that a campaign's gates refer to."""

from pathlib import Path

from vcpe.errors import InputError
from vcpe.records.run import Accepted
from vcpe.spec.campaign import Campaign
from vcpe.store.folder import load_run


def open_accepted(folder: str, campaign: Campaign) -> Accepted | None:
    if not folder:
        return None
    if not campaign.needs_accepted:
        raise InputError(f"{campaign.name}: has no max_slowdown gate, so an accepted run has no use. Add such a gate.")
    # Here, because SciPy takes a second to load.
    from vcpe.analysis.two_runs import as_accepted

    choices = [gate.choice for gate in campaign.gates if gate.kind == "max_slowdown"]
    return as_accepted(load_run(Path(folder).expanduser()), choices)
