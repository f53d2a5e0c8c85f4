"""Write a small file, or with no content remove it, at a tenth of the cost of the copy module."""

from pathlib import PurePosixPath

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.host.shell import words


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, path: str, content: str, executable: bool = False) -> Outcome:
        before = self.host.read(PurePosixPath(path))
        if before != content and not self.check_mode:
            if content:
                self.host.write(PurePosixPath(path), content, executable)
            else:
                self.host.output(words("rm", path), f"remove {path}")
        diff = {"before_header": path, "after_header": path, "before": before, "after": content}
        return {"changed": before != content, "diff": diff}
