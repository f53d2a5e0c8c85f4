"""Pin the vCPU threads of running guests."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.runtimes.qemu import guests


class ActionModule(LabAction):
    def perform(self, running: list[guests.Guest]) -> Outcome:
        pinned = [guest for guest in running if guest.vcpu_cpus]
        for guest in pinned:
            guests.pin(self.host, guest)
        return {"changed": bool(pinned)}
