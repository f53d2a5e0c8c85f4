"""Expand a campaign, less its finished trials, into blocks. It writes nothing."""

from pathlib import Path

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.campaign.loader import load_campaign
from vcpe.resources import find_campaign
from vcpe.store import recorder


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, campaign: str, output: str, resume: bool) -> Outcome:
        loaded = load_campaign(find_campaign(campaign))
        folder = (Path(output).expanduser() if output else recorder.default_folder(loaded)).absolute()
        blocks = recorder.due_blocks(folder, loaded, resume)
        return {
            "campaign": loaded.plain(),
            "folder": str(folder),
            "blocks": [block.plain() for block in blocks],
        }
