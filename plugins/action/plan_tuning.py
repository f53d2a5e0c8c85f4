"""Work out what a profile asks of a server. plugins/modules documents it."""

import re

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.cpus.plan import DoesNotFit
from vcpe.errors import InputError, refuse
from vcpe.host import nics
from vcpe.host.facts import read_facts
from vcpe.node.machine import describe_server
from vcpe.node.switch import thread_settings
from vcpe.node.switch_knobs import settings_of
from vcpe.node.tuning import binding, boot, needs, plan
from vcpe.precheck.room import check_pmds
from vcpe.precheck.server import port_obstacles
from vcpe.spec.host_vars import HostVars, read_host_vars

_NOTHING: Outcome = {"plan": None, "cpus": None, "switch": {"other_config": {}, "port_options": {}}}


class ActionModule(CheckModeAction):
    def perform(
        self,
        profile: object,
        ports: tuple[str, ...] = (),
        cpus: object = None,
        nic_node: object = None,
        realtime_vcpus: bool = False,
    ) -> Outcome:
        given = {"name": self.host.name, "profile": profile, "cpus": cpus or {}, "nic_node": nic_node}
        node = {"is_node": True, "is_tester": False, "runtime": "openstack" if realtime_vcpus else "namespace"}
        try:
            host_vars = read_host_vars(given | node)
            return _NOTHING if host_vars.profile.as_found else self._plan(host_vars, ports)
        except InputError as error:
            # The library names the lab's variables, and the role has one for each.
            raise InputError(re.sub(r"\blab_(?=(profile|ports|cpus|nic_node)\b)", "tuning_", str(error))) from None

    def _plan(self, host_vars: HostVars, ports: tuple[str, ...]) -> Outcome:
        needs.require(self.host, systemd=True)
        found = nics.read_nics(self.host)
        machine = describe_server(host_vars, read_facts(self.host), found, ports)
        if machine.facts.architecture != "x86_64":
            raise InputError(f"{self.host.name}: only x86-64 servers can be tuned. Use the profile as-found.")
        refuse(self.host.name, port_obstacles(machine))
        tuning = plan.plan_tuning(machine, boot.read_loader(self.host), host_vars.profile)
        try:
            check_pmds(machine, knobs := host_vars.profile.knobs)
        except DoesNotFit as refusal:
            raise InputError(f"{self.host.name}: {refusal}") from None
        binding.choose(self.host, found, tuning.dpdk_cards)
        switch = {
            "other_config": thread_settings(knobs, machine.placement(knobs)),
            "port_options": settings_of(knobs, of_port=True),
        }
        return {"plan": tuning.plain(), "cpus": machine.plan and machine.plan.plain(), "switch": switch}
