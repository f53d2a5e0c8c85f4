"""Expand a campaign, less its finished trials, into blocks. It writes nothing."""

from pathlib import Path

from ansible import constants

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.analysis.accepted import open_accepted
from vcpe.precheck.rack import check_rack, hosts_in_play, packages_beside_tester
from vcpe.spec.inventory import Inventory
from vcpe.spec.plan import plan_blocks
from vcpe.spec.variations import fit_to_nodes
from vcpe.store.admission import due_blocks
from vcpe.store.inputs import open_campaign, read_label
from vcpe.store.recorder import default_folder

_QUIET_POLL_S = 0.05
_RESTLESS = (
    "Ansible wakes so often while it waits that the latency on this machine will show it. "
    f'Set internal_poll_interval = {_QUIET_POLL_S} in ansible.cfg, as "vcpe init" does.'
)


class ActionModule(CheckModeAction):
    def perform(
        self,
        campaign: str,
        output: str,
        resume: bool,
        accepted: str,
        label: str,
        inventory: Inventory,
        in_play: list[str],
    ) -> Outcome:
        nodes = inventory.nodes
        loaded = fit_to_nodes(open_campaign(campaign), nodes)
        earlier = open_accepted(accepted, loaded)
        folder = (Path(output).expanduser() if output else default_folder(loaded)).absolute()
        # As configured: the callback pace changes the value that is in force.
        poll_s = constants.config.get_config_value("DEFAULT_INTERNAL_POLL_INTERVAL")
        blocks = due_blocks(folder, loaded, resume, nodes)
        # Further rounds of a resumed run may need a profile or a chain that none of its due blocks has.
        possible = {(it.profile, it.topology): it for it in plan_blocks(loaded)} if loaded.max_repetitions else {}
        due = {(block.profile, block.topology) for block in blocks}
        others = [block for visit, block in possible.items() if visit not in due]
        check_rack(hosts_in_play(inventory, in_play, measures=True), blocks + others)
        is_restless = poll_s < _QUIET_POLL_S and "vcpe.lab.pace" not in constants.CALLBACKS_ENABLED
        return {
            "needs": packages_beside_tester(loaded),
            "campaign": loaded.plain(),
            # As text, since Ansible would crawl through so many numbers.
            "accepted": earlier and earlier.model_dump_json(),
            "label": read_label(label, folder),
            "folder": str(folder),
            "blocks": [block.plain() for block in blocks],
            "possible_blocks": [block.plain() for block in others],
            **(self.announce(_RESTLESS) if is_restless else {}),
        }
