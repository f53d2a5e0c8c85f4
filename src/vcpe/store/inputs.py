"""What a run starts from: its campaign, and the accepted run that its gates refer to."""

from pathlib import Path

from vcpe.campaign import values
from vcpe.campaign.campaign import Campaign
from vcpe.campaign.loader import load_campaign
from vcpe.errors import InputError
from vcpe.resources import find_campaign
from vcpe.store.folder import load_run, read_run_record
from vcpe.store.records import Accepted

LABEL_LENGTH_MAX = 200


def open_campaign(name_or_path: str) -> Campaign:
    """A run folder stands for the campaign that it ran."""
    path = find_campaign(name_or_path)
    return read_run_record(path).campaign if path.is_dir() else load_campaign(path)


def open_accepted(folder: str, campaign: Campaign) -> Accepted | None:
    if not folder:
        return None
    if not campaign.needs_accepted:
        raise InputError(f"{campaign.name}: has no max_slowdown gate, so an accepted run has no use. Add such a gate.")
    # Here, because SciPy takes a second to load.
    from vcpe.analysis.two_runs import as_accepted

    directions = {gate.direction for gate in campaign.gates if gate.direction and gate.kind == "max_slowdown"}
    return as_accepted(load_run(Path(folder).expanduser()), sorted(directions))


def read_label(text: str | None, folder: Path) -> str | None:
    """The folder is the run's. One that is resumed keeps its label."""
    try:
        label = values.name((text or "").strip(), LABEL_LENGTH_MAX) or None
    except ValueError as error:
        raise InputError(f"The label {error}") from None
    if label and (folder / "run.json").is_file() and read_run_record(folder).label != label:
        raise InputError(f"{folder}: began with another label, or with none. Leave the label out.")
    return label
