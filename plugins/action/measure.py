"""Send a trial's traffic, and return what the tester counted, or a pause if nothing comes back."""

import functools
from pathlib import Path

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.addresses import Endpoint
from vcpe.measure.activity import clock_lead_ns
from vcpe.measure.following import Progress, follow
from vcpe.measure.soak import Soak, left_of
from vcpe.measure.tester import Tester, measure, start
from vcpe.records.audit import Audit
from vcpe.records.measurement import Measurement
from vcpe.spec.plan import Trial
from vcpe.store import recorder


class ActionModule(LabAction):
    def perform(
        self,
        tester: Tester,
        endpoints: list[Endpoint],
        trial: Trial,
        folder: Path,
        audit: Audit | None,
        pause: Progress | None,
        died: bool,
    ) -> Outcome:
        """A soak comes with its audit, because it is stored as it grows."""
        attempt, traffic = pause.attempt if pause else recorder.next_attempt(folder, trial.id), trial.traffic

        def outcome(seen: Measurement) -> Outcome:
            lead_ns = clock_lead_ns(self.host) if trial.sampling_s else 0
            return {"measurement": seen.plain(), "attempt": attempt, "lead_ns": lead_ns}

        def keep(seen: Measurement) -> None:
            assert audit
            recorder.save_attempt(folder, trial, seen, audit, attempt)

        if trial.search:
            # Here, because MLRsearch is slow to load.
            from vcpe.measure.search import search

            # A step that falls silent has failed. If the device is dead, the next finds no gateway.
            send = functools.partial(measure, self.host, tester, endpoints, gives_up=lambda: True)
            return outcome(search(send, traffic, trial.search))
        if trial.share:
            searched, ndr_pps = recorder.found_rate(folder, trial.share.search_id)
            if ndr_pps is None:
                nothing = {"streams": (), "search": None, "fault": "its search found no rate without loss"}
                return outcome(Measurement(**dict(searched) | nothing))
            traffic = traffic.at(trial.share.load * ndr_pps)
        earlier = recorder.unfinished_soak(folder, trial.id) if audit else None
        if not pause:
            if earlier:
                attempt, traffic = earlier.attempt, left_of(traffic, earlier)
            pause = Progress(attempt=attempt, traffic=traffic)
            start(self.host, tester, endpoints, traffic)
        found = follow(self.host, pause, died, Soak(earlier, resumes=not pause.taken), keep)
        return {"pause": found.plain()} if isinstance(found, Progress) else outcome(found)
