"""Build a C program on the host, unless it is already built from these sources."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.host import sources


class ActionModule(CheckModeAction):
    def perform(self, source: str, program: str, libraries: list[str], options: tuple[str, ...] = ()) -> Outcome:
        path, lacking = sources.ensure_program(
            self.host, source, program, libraries, options, build=not self.check_mode
        )
        return {"changed": lacking, "path": path}
