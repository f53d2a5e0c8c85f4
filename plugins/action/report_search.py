"""Write a search's page and profile, and fail if it has no winner."""

from pathlib import Path

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.errors import GateError


class ActionModule(LabAction):
    def perform(self, folder: Path) -> Outcome:
        from vcpe.tune.outputs import write_outputs

        told = write_outputs(folder)
        lines = [*(line.text for line in told.lines), *told.caveats, *told.files]
        if not told.result.confirmed:
            raise GateError("\n".join(lines))
        return {"changed": True, "lines": lines}
