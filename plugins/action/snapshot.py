"""Save what an audit reads of a host, on the control machine."""

from pathlib import Path

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.audit.snapshots.own import SUFFIX, take_snapshot
from vcpe.errors import InputError
from vcpe.store.files import require_writable, write_atomically


class ActionModule(LabAction):
    def perform(self, folder: Path) -> Outcome:
        path = folder.expanduser() / f"{self.host.name.replace('/', '_')}{SUFFIX}"
        require_writable(path.parent)
        if path.exists():
            raise InputError(f"{path}: there is such a snapshot already. Choose another folder.")
        write_atomically(path, take_snapshot(self.host).model_dump_json())
        return {"saved": str(path)}
