"""Send a scenario's flows through the WAN, and store the attempt."""

from pathlib import Path

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.measure import other_load
from vcpe.measure.counters import has_died, increase, read_counters
from vcpe.measure.tester import Tester
from vcpe.records.audit import Audit
from vcpe.records.node_view import Counters, NodeView
from vcpe.runtimes.running import Running
from vcpe.spec.plan import Trial
from vcpe.spec.wan.graph import Network
from vcpe.store import recorder
from vcpe.store.attempts import Attempt
from vcpe.wan import readback, simulation, traffic


class ActionModule(LabAction):
    def perform(
        self,
        folder: Path,
        trial: Trial,
        network: Network,
        simulate: bool,
        tester: Tester,
        chain: Running | None,
        audit: Audit,
    ) -> Outcome:
        scenario = trial.scenario
        assert scenario

        def counters() -> Counters:
            of_vcpe = read_counters(self.host, chain) if chain else {}
            return of_vcpe | readback.read_counters(self.host, network, scenario)

        before = counters()
        number, load = recorder.next_attempt(folder, trial.id), other_load.read(self.host)
        seen = traffic.measure(self.host, tester, network, scenario, trial.traffic, lambda: has_died(counters))
        attempt = Attempt(folder, trial, number, audit, self.host, self.playbook_pid, load)
        if simulate and trial.round == 1 and not seen.fault:
            simulated = simulation.simulate(self.host, network, scenario, trial.traffic)
            seen = seen.model_copy(update={"simulated": tuple(simulated)})
        return {"changed": True, "retry": attempt.end(seen, lambda: NodeView(counters=increase(before, counters())))}
