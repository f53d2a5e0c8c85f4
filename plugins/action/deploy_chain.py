"""Run the lab's own switch and a chain on it, leaving alone what already runs as planned."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.node.site import Site
from vcpe.runtimes.own_switch import OnOwnSwitch
from vcpe.runtimes.table import RUNTIMES
from vcpe.spec.profiles import Profile
from vcpe.spec.topology import Topology


class ActionModule(CheckModeAction):
    def perform(self, site: Site, profile: Profile, topology: Topology) -> Outcome:
        runtime = RUNTIMES[site.machine.vars.runtime]
        assert isinstance(runtime, OnOwnSwitch)
        running, changed = runtime.deploy(self.host, site, profile, topology, self.check_mode)
        polls_here = self.is_local and profile.knobs.has_pmds and profile.knobs.pinning
        polled = site.machine.placement(profile.knobs).pmds if polls_here else ()
        return {"changed": changed, "running": running.plain(), "polled_cpus": list(polled)}
