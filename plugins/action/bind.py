"""Give these cards to DPDK, and give back any other that we took."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.errors import InputError
from vcpe.host import nics
from vcpe.node.tuning import binding, boot, needs


class ActionModule(CheckModeAction):
    def perform(self, cards: list[str], plan_only: bool = False) -> Outcome:
        if plan_only:
            needs.require(self.host, systemd=True)
        found = nics.read_nics(self.host)
        wanted = binding.choose(self.host, found, cards)
        changes = binding.differences(found, wanted)
        if plan_only:
            if changes.keys() & wanted:
                self._check_iommu()
            return {"due": bool(changes)}
        if changes and not self.check_mode:
            binding.apply(self.host, found, wanted)
        before, after = ("".join(f"{card}: {pair[side]}\n" for card, pair in changes.items()) for side in (0, 1))
        return {"changed": bool(changes), "diff": {"before": before, "after": after}}

    def _check_iommu(self) -> None:
        if self.host.succeeds("ls /sys/kernel/iommu_groups | grep -q ."):
            return
        if not boot.read_loader(self.host).iommu_tables:
            raise InputError(f"{self.host.name}: {binding.NO_IOMMU}")
        cause = f"{self.host.name}: the IOMMU is off, and vfio-pci needs it. Boot with intel_iommu=on first."
        if not self.check_mode:
            raise InputError(cause)
        # An earlier role of the play may be about to turn it on.
        self.announce(cause)
