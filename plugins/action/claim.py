"""Take the lab's lock, clearing what a killed run left."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.host import lock


class ActionModule(LabAction):
    def perform(self, pid: int | None, transient: bool) -> Outcome:
        """`pid` is the CLI's, whose hold outlasts one `ansible-playbook`."""
        owner = lock.Owner.of_process(pid or self.playbook_pid)
        if owner is None:
            raise self.host.error("the command that started this playbook has ended.")
        if not lock.claim(self.host, owner, transient):
            return {}
        return {"changed": True, **self.announce(f"{self.host.name}: an earlier run was killed. Its lab is removed.")}
