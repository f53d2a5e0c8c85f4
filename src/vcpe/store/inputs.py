"""What a run starts from: its campaign, and the accepted run that its gates refer to."""

from pathlib import Path

from vcpe.errors import InputError
from vcpe.resources import find_campaign
from vcpe.spec import values
from vcpe.spec.campaign import Campaign
from vcpe.spec.loader import load_campaign
from vcpe.store.folder import read_run_record

LABEL_LENGTH_MAX = 200


def open_campaign(name_or_path: str) -> Campaign:
    """A run folder stands for the campaign that it ran."""
    path = find_campaign(name_or_path)
    return read_run_record(path).campaign if path.is_dir() else load_campaign(path)


def read_label(text: str | None, folder: Path) -> str | None:
    """The folder is the run's. One that is resumed keeps its label."""
    try:
        label = values.name((text or "").strip(), LABEL_LENGTH_MAX) or None
    except ValueError as error:
        raise InputError(f"The label {error}") from None
    if label and (folder / "run.json").is_file() and read_run_record(folder).label != label:
        raise InputError(f"{folder}: began with another label, or with none. Leave the label out.")
    return label
