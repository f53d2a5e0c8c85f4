"""Plan a node's chain of servers, and remove the one that stands unless it is that."""

import contextlib

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.errors import VcpeError
from vcpe.host import parts
from vcpe.node.machine import Machine
from vcpe.runtimes.openstack import api, owned, stock
from vcpe.runtimes.openstack.chain_plan import plan_chain
from vcpe.spec.profiles import Profile
from vcpe.spec.topology import Topology


class ActionModule(CheckModeAction):
    def perform(self, machine: Machine, profile: Profile, topology: Topology, images: dict[str, str]) -> Outcome:
        plan = plan_chain(machine, profile, topology, images)
        if self.check_mode:
            # A cloud that is still to be built cannot be asked.
            with contextlib.suppress(VcpeError):
                return {"changed": not owned.chain_runs(api.connect(machine.vars), plan)}
            return {"changed": True}
        cloud = api.connect(machine.vars)
        outcome = {"plan": plan.plain()}
        if owned.chain_runs(cloud, plan):
            return outcome | {"build": False}
        if not machine.vars.is_foreign:
            parts.clear(self.host, "chain")
        found = stock.make_room(cloud, plan).image_ids
        lacking = [it.plain() for it in plan.images if it.built and found[it.name] is None]
        return outcome | {"changed": True, "build": True, "images_to_fetch": lacking}
