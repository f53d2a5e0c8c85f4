"""Check a campaign's `tune`, and list what its hosts must be able to do. It writes nothing."""

import time
from pathlib import Path

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.precheck.rack import check_rack, hosts_in_play, packages_beside_tester
from vcpe.spec.inventory import Inventory
from vcpe.store.recorder import default_folder


class ActionModule(CheckModeAction):
    def perform(
        self, campaign: str, output: str, resume: bool, budget: str, inventory: Inventory, in_play: list[str]
    ) -> Outcome:
        began = time.time()
        # Here, so that only this worker loads SciPy, and not the playbook that runs the trials.
        from vcpe.tune import folder, lineup, steps

        clock = steps.Clock(began=began, budget_s=steps.read_budget(budget))
        lineup.require_tunable(loaded := folder.open_tunable(campaign), inventory.nodes)
        place = (Path(output).expanduser() if output else default_folder(loaded, folder.SEARCHES)).absolute()
        folder.admit(place, loaded, resume, inventory.nodes)
        # A container gets its hugepages as it boots.
        blocks = lineup.Lineup(loaded).first_rounds(top_too=any(it.is_container for it in inventory.nodes))
        check_rack(hosts_in_play(inventory, in_play, measures=True), blocks)
        return {
            "needs": packages_beside_tester(loaded),
            "campaign": loaded.plain(),
            "folder": str(place),
            "blocks": [],
            "possible_blocks": [block.plain() for block in blocks],
            "clock": clock.plain(),
        }
