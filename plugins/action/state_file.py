"""Write a file in the lab's state folder, at a fraction of the cost of the copy module."""

from pathlib import PurePosixPath

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome


class ActionModule(LabAction):
    def perform(self, path: str, content: str) -> Outcome:
        self.host.write(PurePosixPath(path), content)
        return {"changed": True}
