"""Send a trial's traffic, and return what the tester counted."""

import functools
from pathlib import Path

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.audit.records import Audit
from vcpe.campaign.plan import Trial
from vcpe.lab.chain import Endpoint
from vcpe.measure.activity import clock_lead_ns
from vcpe.measure.results import Measurement
from vcpe.measure.tester import Tester, follow_soak, measure, start
from vcpe.model import Model
from vcpe.store import recorder


class Pause(Model):
    """Of a soak, whose tester goes on meanwhile."""

    attempt: int
    intervals: int


class ActionModule(LabAction):
    def perform(
        self,
        tester: Tester,
        endpoints: list[Endpoint],
        trial: Trial,
        folder: Path,
        audit: Audit | None,
        pause: Pause | None,
    ) -> Outcome:
        """A soak comes with its audit, because it is stored as it grows."""
        send = functools.partial(measure, self.host, tester, endpoints)
        attempt, traffic = pause.attempt if pause else recorder.next_attempt(folder, trial.id), trial.traffic

        def outcome(seen: Measurement) -> Outcome:
            lead_ns = clock_lead_ns(self.host) if trial.sampling_s else 0
            return {"measurement": seen.plain(), "attempt": attempt, "lead_ns": lead_ns}

        if trial.search:
            # Here, because MLRsearch is slow to load.
            from vcpe.measure.search import search

            return outcome(search(send, traffic, trial.search))
        if trial.share:
            searched, ndr_pps = recorder.found_rate(folder, trial.share.search_id)
            if ndr_pps is None:
                nothing = {"streams": (), "search": None, "fault": "its search found no rate without loss"}
                return outcome(Measurement(**dict(searched) | nothing))
            traffic = traffic.at(trial.share.load * ndr_pps)
        if audit is None:
            return outcome(send(traffic))
        if not pause:
            start(self.host, tester, endpoints, traffic)
        keep = functools.partial(recorder.save_attempt, folder, trial, audit=audit, attempt=attempt)
        seen = follow_soak(self.host, traffic, keep, pause.intervals if pause else 0)
        return {"pause": Pause(attempt=attempt, intervals=len(seen.intervals)).plain()} if seen.fault else outcome(seen)
