"""Keep the services that were added since an earlier listing from starting at boot."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.host import boot_links


class ActionModule(LabAction):
    def perform(self, earlier: list[str]) -> Outcome:
        added = sorted(set(boot_links.list_links(self.host)) - set(earlier))
        if added:
            self.host.output(boot_links.disable_script(added), "disable the new services")
        return {"changed": bool(added)}
