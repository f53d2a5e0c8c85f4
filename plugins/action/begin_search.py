"""Create a search's folder."""

from pathlib import Path

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.spec.campaign import Campaign


class ActionModule(LabAction):
    def perform(self, folder: Path, campaign: Campaign, inventory: str, resume: bool) -> Outcome:
        from vcpe.tune.folder import begin

        begin(folder, campaign, inventory, resume)
        return {"changed": True}
