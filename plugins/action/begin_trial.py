"""Start a trial's noisy neighbour and its sampling, and read the node's counters. Saving the trial stops both."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.measure import activity, neighbours, other_load
from vcpe.measure.counters import read_counters
from vcpe.measure.tester import longest_s
from vcpe.node.machine import Machine
from vcpe.records.audit import Audit
from vcpe.runtimes.running import Running
from vcpe.spec.plan import SEARCH_STEPS_MAX, Trial


class ActionModule(LabAction):
    def perform(self, machine: Machine, trial: Trial, chain: Running, audit: Audit) -> Outcome:
        traffic = trial.traffic
        if trial.neighbour:
            step_s = traffic.warmup_s + traffic.duration_s + traffic.drain_s
            search_s = SEARCH_STEPS_MAX * step_s if trial.search else 0
            neighbours.start(self.host, machine, trial.neighbour, longest_s(traffic) + search_s)
        if trial.sampling_s and chain.switch:
            activity.start(self.host, machine, chain.switch, audit, trial.sampling_s, 2 * longest_s(traffic) + 600)
        return {
            "changed": bool(trial.neighbour or trial.sampling_s),
            "counters": read_counters(self.host, chain),
            "load": other_load.read(self.host) if chain.switch else None,
        }
