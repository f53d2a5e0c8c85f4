"""Build the routers' disk images, unless they are already built."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.runtimes import images


class ActionModule(CheckModeAction):
    def perform(self, router_program: str) -> Outcome:
        paths, lacking = images.ensure(self.host, router_program, build=not self.check_mode)
        return {"changed": lacking, "paths": paths}
