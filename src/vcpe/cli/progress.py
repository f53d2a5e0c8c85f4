"""Showing how far a command has got.

In a run it draws only when Ansible starts a task or ends a trial, never on a timer: the control machine may be the one
that is measured, and drawing during a trial would show in the latency.
"""

import contextlib
import time
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column

from vcpe.cli.playbook import Event
from vcpe.spec.campaign import case_name
from vcpe.spec.plan import Block, estimate_seconds
from vcpe.store.recorder import last_attempt, needs_retry
from vcpe.text import duration_text

_SLOW_STEP_S = 10


class Display(contextlib.AbstractContextManager["Display"]):
    """A bar on a terminal; elsewhere a line for each play and each finished trial."""

    def __init__(
        self,
        console: Console,
        verbose: bool,
        folder: Path = Path(),
        blocks: Sequence[Block] = (),
        is_timed: bool = False,
    ) -> None:
        self._console, self._verbose, self._folder = console, verbose, folder
        self._pending = list(blocks)
        # Of a run that is resumed, the attempts that it had are not news.
        self._stored = {path.name: path.stat().st_mtime_ns for path in folder.glob("trials/*.json")} if blocks else {}
        self._total = sum(len(block.trials) for block in blocks)
        self._done = 0
        self._planned_s = estimate_seconds(blocks)
        self._measuring_since: float | None = None
        self._began = time.monotonic()
        self._step: tuple[str, float] | None = None  # the task that runs, and since when
        bar = (
            [BarColumn(20), MofNCompleteColumn(), TextColumn("{task.fields[left]}")]
            if blocks
            else [TimeElapsedColumn()]
        )
        doing = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1))
        self._progress = Progress(
            *bar,
            doing,
            console=console,
            auto_refresh=not (blocks or is_timed),
            refresh_per_second=1,
            transient=True,
            expand=True,
            disable=not console.is_interactive,
        )
        self._task = self._progress.add_task("", total=self._total or None, left="")

    def __exit__(self, *_: object) -> None:
        if not self._progress.disable:
            with contextlib.suppress(OSError):
                self._progress.stop()

    def tell(self, event: Event) -> None:
        # A terminal that has gone, or a closed pipe, must not keep us from cleaning up.
        with contextlib.suppress(OSError, SystemExit):
            if event["event"] == "play" and not self._console.is_interactive:
                self._console.print(event["name"])
            elif event["event"] == "notice":
                self._console.print(event["notice"])
            elif event["event"] == "task":
                self._show_task(event)
            elif event["event"] == "line":
                if self._verbose:
                    self._console.print(f"  {event['text']}")
                self._redraw()

    def _show_task(self, event: Event) -> None:
        if self._verbose:
            self._console.print(f"  {event['role'] or 'play'}: {event['name']}")
        self._tell_slow_step()
        # Trials have lines of their own.
        self._step = None if "timed" in event["tags"] else (event["name"], time.monotonic())
        if event["role"] in ("node", "wan") and self._measuring_since is None:
            self._measuring_since = time.monotonic()
        self._redraw(event["name"])

    def _tell_slow_step(self) -> None:
        if self._step and (took_s := time.monotonic() - self._step[1]) >= _SLOW_STEP_S:
            whole = duration_text(round(time.monotonic() - self._began))
            self._console.print(f"  {self._step[0]}: {duration_text(round(took_s))}, of {whole} so far")

    def _redraw(self, doing: str | None = None) -> None:
        self._count_finished()
        self._progress.start()
        self._progress.update(self._task, description=doing, completed=self._done, left=self._left(), refresh=True)

    def _count_finished(self) -> None:
        while self._pending and (record := last_attempt(self._folder, self._pending[0].trials[0].id)):
            stored_ns = (self._folder / "trials" / record.file_name).stat().st_mtime_ns
            is_old = not record.valid and stored_ns == self._stored.get(record.file_name)
            if is_old or needs_retry(self._folder, record):
                return
            block = self._pending.pop(0)
            if len(block.trials) > 1:
                self._pending.insert(0, block.model_copy(update={"trials": block.trials[1:]}))
            self._done += 1
            if not self._console.is_interactive or not record.valid:
                outcome = "" if record.valid else f" is invalid: {'; '.join(record.invalid_reasons)}"
                cell = f"{record.profile} {record.topology} {case_name(record.frame, record.factors)}"
                self._console.print(f"[{self._done}/{self._total}] {cell}{outcome}, {self._left()}")

    def _left(self) -> str:
        """The plan's estimate, scaled by how the trials so far compared with theirs."""
        left_s = estimate_seconds(self._pending)
        behind_s = self._planned_s - left_s
        if self._measuring_since is not None and behind_s > 30:
            left_s *= (time.monotonic() - self._measuring_since) / behind_s
        return f"about {duration_text(round(left_s))} left" if self._pending else "done"
