"""Raise a server's cabled interfaces, and keep the host's own traffic off them."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.host import ports
from vcpe.node.machine import Machine


class ActionModule(LabAction):
    def perform(self, machine: Machine) -> Outcome:
        names = [nic.name for nic in machine.cabled if nic.name]
        return {"changed": ports.take_all(self.host, names, for_timing=machine.vars.is_tester)}
