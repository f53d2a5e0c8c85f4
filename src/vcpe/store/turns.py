"""A trial as turns, which the node and the tester's host take in alternation. They may be one host."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vcpe.host.shell import Host
from vcpe.measure import other_load
from vcpe.measure.clocks import ClockMatch
from vcpe.measure.companions import companions_of
from vcpe.measure.counters import blaming_the_dead, has_died, increase, read_counters, require_alive
from vcpe.measure.following import Progress, follow
from vcpe.measure.hops import locate_losses
from vcpe.measure.soak import Soak, left_of
from vcpe.measure.tester import Tester, measure, start
from vcpe.measure.tracing import tracer
from vcpe.measure.tracing.windows import Watch
from vcpe.model import Model
from vcpe.node.machine import Machine
from vcpe.records.audit import Audit
from vcpe.records.measurement import Measurement
from vcpe.records.node_view import Counters, NodeView
from vcpe.runtimes.running import Running
from vcpe.spec.plan import Trial
from vcpe.store import recorder
from vcpe.store.attempts import Attempt


class Handover(Model):
    """Where an attempt stands between two turns."""

    counters: Counters  # the node's, as it began
    load: str | None
    progress: Progress | None = None
    died: bool = False
    seen: Measurement | None = None
    clocks: ClockMatch = ClockMatch()
    watch: Watch | None = None  # of a trial that is traced

    @property
    def is_silent(self) -> bool:
        return not (self.seen or (self.watch and self.watch.is_news))


@dataclass(frozen=True)
class Turns:
    host: Host
    folder: Path
    trial: Trial
    chain: Running
    audit: Audit

    @property
    def _has_two_clocks(self) -> bool:
        return bool(self.chain.switch) and not self.audit.local

    @property
    def _follows_drift(self) -> bool:
        """A sample must fall in its own period, however long ago it was taken."""
        return self._has_two_clocks and self.trial.sampling_s is not None

    def of_node(self, machine: Machine, playbook_pid: int, at: Handover | None) -> Handover | None:
        """Begins an attempt, looks into a pause, or ends it. Gives None once no further one is due."""
        host, chain = self.host, self.chain
        if at and at.progress:
            if not (seen := at.seen):
                if at.watch and at.watch.is_news:
                    tracer.keep(host, at.watch)
                    return at.model_copy(update={"watch": at.watch.model_copy(update={"is_news": False})})
                died = bool(chain.switch) and has_died(lambda: require_alive(host, chain))
                return at.model_copy(update={"died": died})
            ending = Attempt(self.folder, self.trial, at.progress.attempt, self.audit, host, playbook_pid, at.load)
            if not ending.end(seen, lambda: self._look(at, seen)):
                return None
        for companion in companions_of(self.trial, chain):
            companion.start(host, self.trial, chain, self.audit, machine)
        watch = tracer.start(host, self.trial, self.audit, machine) if self.trial.trace else None
        counters, load = read_counters(host, chain), other_load.read(host) if chain.switch else None
        clocks = ClockMatch().with_node(host) if self._follows_drift else ClockMatch()
        return Handover(counters=counters, load=load, watch=watch, clocks=clocks)

    def _look(self, at: Handover, seen: Measurement) -> NodeView:
        with blaming_the_dead(self.host, self.chain):
            found: dict[str, Any] = {"trace": tracer.stop(self.host, self.audit, at.watch)} if at.watch else {}
            clocks = at.clocks.with_node(self.host) if self._has_two_clocks else at.clocks
            for companion in reversed(companions_of(self.trial, self.chain)):
                found |= companion.stop(self.host, self.trial, self.chain, self.audit, seen, clocks)
        moved = increase(at.counters, read_counters(self.host, self.chain))
        return NodeView(counters=moved, losses=tuple(locate_losses(self.chain, seen, moved)), **found)

    def of_tester(self, tester: Tester, at: Handover) -> Handover:
        """Sends the traffic, until it ends, nothing comes back, or the tracer has a new frame to keep."""
        watch = at.watch.with_clock_read(self.host) if at.watch and not at.progress else at.watch
        clocks = at.clocks.with_tester(self.host) if self._follows_drift and not at.progress else at.clocks

        def has_news(seen: Measurement) -> bool:
            nonlocal watch
            watch = watch and watch.after(self.host, seen)
            return bool(watch and watch.is_news)

        progress, found = self._send(tester, at, has_news)
        if isinstance(found, Progress):
            return at.model_copy(update={"progress": found, "watch": watch, "clocks": clocks})
        has_news(found)
        clocks = clocks.with_tester(self.host) if self._has_two_clocks else clocks
        return at.model_copy(update={"progress": progress, "seen": found, "clocks": clocks, "watch": watch})

    def _send(
        self, tester: Tester, at: Handover, has_news: Callable[[Measurement], bool]
    ) -> tuple[Progress, Measurement | Progress]:
        host, folder, trial, endpoints = self.host, self.folder, self.trial, list(self.chain.endpoints)
        now = at.progress or Progress(attempt=recorder.next_attempt(folder, trial.id), traffic=trial.traffic)
        if trial.search:
            # Here, because MLRsearch is slow to load.
            from vcpe.measure.search import search

            # A step that falls silent has failed. If the device is dead, the next finds no gateway.
            send = functools.partial(measure, host, tester, endpoints, gives_up=lambda: True)
            return now, search(send, trial.traffic, trial.search)
        if trial.share and not at.progress:
            searched, ndr_pps = recorder.found_rate(folder, trial.share.search_id)
            if ndr_pps is None:
                nothing = {"streams": (), "search": None, "fault": "its search found no rate without loss"}
                return now, Measurement(**dict(searched) | nothing)
            now = Progress(attempt=now.attempt, traffic=trial.traffic.at(trial.share.load * ndr_pps))
        earlier = recorder.unfinished_soak(folder, trial.id) if trial.traffic.interval_s else None
        if not at.progress:
            now = Progress(attempt=earlier.attempt, traffic=left_of(now.traffic, earlier)) if earlier else now
            start(host, tester, endpoints, now.traffic)

        def keep(seen: Measurement) -> bool:
            recorder.save_attempt(folder, trial, seen, self.audit, now.attempt)
            return has_news(seen)

        return now, follow(host, now, at.died, Soak(earlier, resumes=not now.taken), keep)
