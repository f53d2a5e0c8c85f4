"""Create a run folder."""

from pathlib import Path

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.records.run import Accepted
from vcpe.spec.campaign import Campaign
from vcpe.store import recorder


class ActionModule(LabAction):
    def perform(
        self, folder: Path, campaign: Campaign, inventory: str, accepted: str | None, resume: bool, label: str | None
    ) -> Outcome:
        earlier = Accepted.model_validate_json(accepted) if accepted else None
        recorder.begin_run(folder, campaign, inventory, earlier, resume, label)
        return {"changed": True}
