"""Refuse what an existing cloud cannot do, before anything is changed."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.node.machine import Machine
from vcpe.runtimes.openstack import api, lookup
from vcpe.runtimes.openstack.chain_plan import plan_chain
from vcpe.spec.host_vars import HostVars
from vcpe.spec.plan import Block
from vcpe.spec.testbed import own_steps


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, machine: Machine, hosts: list[HostVars], blocks: list[Block] | None) -> Outcome:
        cloud = api.connect(machine.vars)
        for profile, topology in dict.fromkeys(own_steps(machine.vars, hosts, blocks)):
            lookup.check_plan(cloud, plan_chain(machine, profile, topology, {}))
        return {}
