"""Take the lab's lock, clearing what a killed run left, and tell whether this run must remove things from a cloud."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.host import ledger, lock


class ActionModule(LabAction):
    def perform(self, pid: int | None, transient: bool = False, identify: bool = False) -> Outcome:
        """`pid` is the CLI's, whose hold outlasts one `ansible-playbook`."""
        owner = lock.Owner.of_process(pid or self.playbook_pid)
        if owner is None:
            raise self.host.error("the command that started this playbook has ended.")
        cleared = lock.claim(self.host, owner, transient)
        notice = self.announce(f"{self.host.name}: an earlier run was killed. Its lab is removed.") if cleared else {}
        owes_cloud = lock.is_transient(self.host) and ledger.IN_CLOUD in ledger.entries(self.host)
        identity = lock.identity(self.host) if identify else None
        return {"changed": cleared, "owes_cloud": owes_cloud, "machine": identity, **notice}
