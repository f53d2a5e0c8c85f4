"""Put a host's next boot on trial, with the running one to fall back to. Without `record`, end a trial."""

from pathlib import PurePosixPath

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.node.tuning import boot, fallback


class ActionModule(LabAction):
    def perform(self, record: PurePosixPath | None = None) -> Outcome:
        if record is None:
            return {"changed": fallback.end_trial(self.host)}
        if not (loader := boot.read_loader(self.host)).remembers:
            return self.announce(f"{self.host.name}: {boot.NO_FALLBACK}")
        return {"changed": fallback.begin_trial(self.host, record, loader)}
