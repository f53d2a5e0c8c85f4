"""Expand a campaign, less its finished trials, into blocks. It writes nothing."""

from pathlib import Path
from typing import Any

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.store import recorder
from vcpe.store.inputs import open_accepted, open_campaign


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, campaign: str, output: str, resume: bool, accepted: str, nodes: list[dict[str, Any]]) -> Outcome:
        loaded = open_campaign(campaign, nodes)
        open_accepted(accepted, loaded)
        folder = (Path(output).expanduser() if output else recorder.default_folder(loaded)).absolute()
        blocks = recorder.due_blocks(folder, loaded, resume)
        return {
            "campaign": loaded.plain(),
            "folder": str(folder),
            "blocks": [block.plain() for block in blocks],
        }
