"""Start what runs beside a trial, and read the node's counters. Saving the trial stops it."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.measure import other_load
from vcpe.measure.companions import companions_of
from vcpe.measure.counters import read_counters
from vcpe.node.machine import Machine
from vcpe.records.audit import Audit
from vcpe.runtimes.running import Running
from vcpe.spec.plan import Trial


class ActionModule(LabAction):
    def perform(self, machine: Machine, trial: Trial, chain: Running, audit: Audit) -> Outcome:
        for companion in (companions := companions_of(trial)):
            companion.start(self.host, trial, chain, audit, machine)
        return {
            "changed": bool(companions),
            "counters": read_counters(self.host, chain),
            "load": other_load.read(self.host) if chain.switch else None,
        }
