"""Refuse a campaign whose frames do not fit the networks of a cloud that exists, before any of its routers boots."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.runtimes.openstack import api, mtu
from vcpe.spec.host_vars import HostVars
from vcpe.spec.plan import Block
from vcpe.spec.testbed import node_for


class ActionModule(LabAction):
    def perform(self, node: HostVars, hosts: list[HostVars], blocks: list[Block]) -> Outcome:
        mtu.check_blocks(api.connect(node), [block for block in blocks if node_for(block.profile, hosts) == node])
        return {}
