"""Make a guest's config drive."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.runtimes.qemu import guests


class ActionModule(LabAction):
    def perform(self, guest: guests.Guest, user_data: str) -> Outcome:
        guests.prepare(self.host, guest, user_data)
        return {"changed": True}
