"""Give these cards to DPDK, and give back any other that we took."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.host import nics
from vcpe.node.tuning import binding


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, cards: list[str]) -> Outcome:
        found = nics.read_nics(self.host)
        changes = binding.differences(found, cards)
        if changes and not self.check_mode:
            binding.apply(self.host, found, cards)
        before, after = ("".join(f"{card}: {pair[side]}\n" for card, pair in changes.items()) for side in (0, 1))
        return {"changed": bool(changes), "diff": {"before": before, "after": after}}
