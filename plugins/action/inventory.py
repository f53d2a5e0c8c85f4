"""Read the inventory into the one model that every role and command uses. It touches no host."""

from pathlib import Path

from ansible import constants

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.precheck.rack import check_rack, hosts_in_play
from vcpe.spec.inventory import read_inventory
from vcpe.spec.inventory_files import inventory_files, read_settings


class ActionModule(CheckModeAction):
    def perform(self, groups: dict[str, list[str]], sources: list[Path], rack: list[str]) -> Outcome:
        """`rack` has the hosts that must make a lab together, if any must."""
        files = inventory_files(sources, tuple(constants.INVENTORY_IGNORE_EXTS))
        inventory = read_inventory(groups, self.variables_of, read_settings(files, self.read_text))
        check_rack(hosts_in_play(inventory, rack, measures=False), None)
        return {"inventory": inventory.plain()}
