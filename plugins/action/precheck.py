"""Refuse what a host cannot do before anything is changed, and tell how often it will reboot."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.errors import refuse
from vcpe.host.control_machine import is_control_machine
from vcpe.node.machine import Machine
from vcpe.node.tuning.plan import reboot_refusal
from vcpe.precheck.server import check_speeds, look_ahead
from vcpe.runtimes.openstack import refusals
from vcpe.runtimes.table import RUNTIMES
from vcpe.spec.host_vars import HostVars
from vcpe.spec.plan import Block
from vcpe.spec.testbed import node_for, own_steps
from vcpe.text import counted


class ActionModule(CheckModeAction):
    def perform(self, machine: Machine, hosts: list[HostVars], blocks: list[Block] | None) -> Outcome:
        check_speeds(machine, hosts, blocks or ())
        refusals.check_shared_controller(machine, hosts)
        nodes = {block.profile.name: node_for(block.profile, hosts).name for block in blocks or ()}
        steps = own_steps(machine.vars, hosts, blocks)
        RUNTIMES[machine.vars.runtime].check_cloud(machine, steps)
        obstacles, reboots, _ = look_ahead(self.host, machine, steps)
        refuse(self.host.name, obstacles)
        if not reboots:
            return {"nodes": nodes}
        if not (machine.vars.reboot_ok or self.check_mode):
            raise reboot_refusal(self.host.name, reboots)
        notice = f"{self.host.name}: this takes {counted(reboots, 'reboot')}."
        if is_control_machine(self.host):
            notice += " Ansible runs on this host, so it will stop and ask you to reboot."
        return {"nodes": nodes, **self.announce(notice)}
