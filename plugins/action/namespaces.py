"""Create network namespaces, veth pairs and taps, as a part of the lab."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.host import namespaces
from vcpe.host.ledger import Part
from vcpe.host.namespaces import LinkEnd


class ActionModule(LabAction):
    def perform(
        self, part: Part, names: list[str], links: list[tuple[LinkEnd, LinkEnd]], taps: tuple[LinkEnd, ...] = ()
    ) -> Outcome:
        for name in names:
            namespaces.create(self.host, part, name)
        for near, far in links:
            namespaces.connect(self.host, part, near, far)
        for tap in taps:
            namespaces.create_tap(self.host, part, tap)
        return {"changed": True}
