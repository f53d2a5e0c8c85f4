"""Adding to a run folder as a campaign goes."""

import platform
import re
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

from pydantic import ValidationError

from vcpe.errors import LabError
from vcpe.measure.validity import ATTEMPTS_MAX, NO_ARP, NO_ND, invalid_reasons
from vcpe.model import Model
from vcpe.records.audit import Audit
from vcpe.records.measurement import Calibration, Measurement
from vcpe.records.node_view import NodeView
from vcpe.records.run import BUSY, FORMAT, Accepted, RunRecord, TrialRecord
from vcpe.redaction import without_credentials
from vcpe.spec.campaign import Campaign
from vcpe.spec.plan import Trial
from vcpe.store.admission import begun_run
from vcpe.store.files import write_atomically
from vcpe.store.folder import read_run_record

RUNS_FOLDER = Path("reports/runs")


def default_folder(campaign: Campaign, parent: Path = RUNS_FOLDER) -> Path:
    slug = re.sub(r"[^a-z0-9]+", "-", campaign.name.lower()).strip("-") or "run"
    return parent / f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{slug}"


def _save(path: Path, record: Model) -> None:
    write_atomically(path, record.model_dump_json(indent=1) + "\n")


def begin_run(
    folder: Path,
    campaign: Campaign,
    inventory: str,
    accepted: Accepted | None = None,
    resume: bool = False,
    label: str | None = None,
) -> None:
    # Again, since another run may have taken the folder while this one's hosts were prepared.
    if begun := begun_run(folder, campaign, resume):
        # It is about to hold trials of this format.
        if begun.record.format < FORMAT:
            _save(folder / "run.json", begun.record.model_copy(update={"format": FORMAT}))
        return
    versions = {name: metadata.version(name) for name in ("vcpe", "ansible-core")}
    record = RunRecord(
        started=datetime.now(UTC).replace(microsecond=0),
        campaign=campaign,
        seed=campaign.seed,
        # Ansible also takes a list of addresses for an inventory.
        inventory=without_credentials(inventory),
        accepted=accepted,
        label=label,
        versions=versions | {"Python": platform.python_version()},
    )
    _save(folder / "run.json", record)


def extend_run(folder: Path, campaign: Campaign) -> None:
    """With its own campaign, but for more rounds. A trial's id does not depend on how many follow it."""
    record = read_run_record(folder)
    rounds = {"repetitions": max(record.campaign.repetitions, campaign.repetitions)}
    _save(folder / "run.json", record.model_copy(update={"campaign": campaign.model_copy(update=rounds)}))


def _unused_number(folder: Path, stem: str) -> int:
    number = 1
    while (folder / f"{stem}-{number}.json").exists():
        number += 1
    return number


def save_audit(folder: Path, block_id: str, audit: Audit) -> None:
    _save(folder / "audits" / f"{block_id}-{_unused_number(folder / 'audits', block_id)}.json", audit)


def save_calibration(folder: Path, calibration: Calibration) -> None:
    _save(folder / "calibrations" / f"floor-{_unused_number(folder / 'calibrations', 'floor')}.json", calibration)


def next_attempt(folder: Path, trial_id: str) -> int:
    return _unused_number(folder / "trials", trial_id)


def save_attempt(
    folder: Path,
    trial: Trial,
    seen: Measurement,
    audit: Audit,
    attempt: int,
    on_node: NodeView | None = None,
    yields: bool = False,
) -> TrialRecord:
    """A soak's attempt is saved again as it grows. One that `yields` is set aside, as the machine was busy."""
    reasons = invalid_reasons(seen)
    if yields and on_node and on_node.other_load:
        reasons.insert(0, f"{BUSY}: other load took {on_node.other_load.percent:.0f} % of the datapath's CPUs")
    record = TrialRecord(
        **dict(seen),
        **dict(on_node or NodeView()),
        **trial.model_dump(include={"id", "round", "profile", "topology", "frame", "factors"}),
        kind="search" if trial.search else "latency",
        attempt=attempt,
        valid=not reasons,
        invalid_reasons=tuple(reasons),
        audit=audit,
    )
    _save(folder / "trials" / record.file_name, record)
    return record


def read_attempt(folder: Path, trial_id: str, attempt: int) -> TrialRecord | None:
    try:
        return TrialRecord.model_validate_json((folder / "trials" / f"{trial_id}-{attempt}.json").read_bytes())
    except (OSError, ValidationError):
        return None


def last_attempt(folder: Path, trial_id: str) -> TrialRecord | None:
    return read_attempt(folder, trial_id, next_attempt(folder, trial_id) - 1)


def needs_retry(folder: Path, record: TrialRecord) -> bool:
    """A trial has so many attempts, and as many again each time that its run is resumed."""
    if record.valid or record.yielded:
        return not record.valid
    earlier = [read_attempt(folder, record.id, attempt) for attempt in range(1, record.attempt)]
    return (1 + sum(not (it and it.yielded) for it in earlier)) % ATTEMPTS_MAX != 0


def unfinished_soak(folder: Path, trial_id: str) -> TrialRecord | None:
    """One whose gateway was mute is not gone on with, or its retries would never end."""
    last = last_attempt(folder, trial_id)
    return last if last and last.fault and last.intervals and not last.fault.endswith((NO_ARP, NO_ND)) else None


def found_rate(folder: Path, search_id: str) -> tuple[TrialRecord, float | None]:
    """A search's record, and its NDR."""
    record = last_attempt(folder, search_id)
    if record is None or record.search is None:
        raise LabError(f"{folder}: the search {search_id} cannot be read. Delete its file under trials, and resume.")
    return record, record.search.ndr.pps
