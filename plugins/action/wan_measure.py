"""Send a scenario's flows through the WAN, and store the attempt."""

from pathlib import Path

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.audit.records import Audit
from vcpe.campaign.plan import Trial
from vcpe.lab.running import Running
from vcpe.measure.counters import Counters, increase, read_counters
from vcpe.measure.tester import Tester
from vcpe.store import recorder
from vcpe.store.records import NodeView
from vcpe.wan import readback, simulation, traffic
from vcpe.wan.graph import Network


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
        seen = traffic.measure(self.host, tester, network, scenario, trial.traffic)
        on_node = NodeView(counters=increase(before, counters()))
        if simulate and trial.round == 1:
            simulated = simulation.simulate(self.host, network, scenario, trial.traffic)
            seen = seen.model_copy(update={"simulated": tuple(simulated)})
        record = recorder.save_attempt(folder, trial, seen, audit, recorder.next_attempt(folder, trial.id), on_node)
        return {"changed": True, "retry": recorder.needs_retry(record)}
