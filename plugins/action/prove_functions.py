"""Fail, saying which and how, unless the chain's firewalls block, its NAT translates and its shaper holds its rate."""

import functools

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.measure import proof
from vcpe.measure.tester import Tester, measure
from vcpe.runtimes.running import Running


class ActionModule(LabAction):
    def perform(self, tester: Tester, chain: Running) -> Outcome:
        send = functools.partial(measure, self.host, tester, list(chain.endpoints))
        if faults := list(proof.find_faults(chain, send)):
            subject = f"{chain.profile}, {chain.topology} passes frames, but a function does not work:"
            raise self.host.error("\n  ".join([subject, *faults]))
        return {}
