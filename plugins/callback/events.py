"""A line of JSON for each thing that the CLI needs to know."""

import json
import sys
from typing import Any

from ansible.plugins.callback import CallbackBase

DOCUMENTATION = """
name: events
type: stdout
short_description: Events for the vcpe command
description:
  - Prints a line of JSON when a play or a task starts, and the kind and cause of each failure.
"""

# Keys of a task's outcome that the CLI shows.
_PASSED_ON = frozenset({"findings", "notice", "audit", "inventory", "saved"})
_VALIDATION = "ansible.builtin.validate_argument_spec"


def _emit(event: str, **fields: object) -> None:
    sys.stdout.write(json.dumps({"event": event, **fields}, default=dict) + "\n")
    sys.stdout.flush()


def _cause(outcome: dict[str, Any]) -> str:
    failed = next((item for item in outcome.get("results", []) if item.get("failed")), outcome)
    parts = (str(failed.get(key) or "").strip() for key in ("msg", "stdout", "stderr", "module_stderr"))
    return "\n".join("\n".join(part.splitlines()[-20:]) for part in parts if part)


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "vcpe.lab.events"

    def __init__(self) -> None:
        super().__init__()
        self._unannounced_play: str | None = None
        self._needs_hosts = True

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self._unannounced_play = play.get_name()
        self._needs_hosts = "tester" in str(play.hosts)

    def v2_playbook_on_no_hosts_matched(self) -> None:
        message = 'The inventory has no host in the groups compute and tester. "vcpe init" writes one to start from.'
        if self._needs_hosts:
            _emit("failure", kind="input", message=message)

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        if self._unannounced_play:
            _emit("play", name=self._unannounced_play)
            self._unannounced_play = None
        role, _, name = task.get_name().rpartition(" : ")
        if task.action != _VALIDATION:
            _emit("task", name=name, role=role.removeprefix("vcpe.lab."), tags=list(task.tags))

    def v2_runner_on_ok(self, result: Any) -> None:
        for event in _PASSED_ON.intersection(result.result):
            _emit(event, host=result.host.get_name(), **{event: result.result[event]})

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        if ignore_errors:
            return
        kind, message = result.result.get("failure_kind"), result.result.get("msg")
        if kind is None:
            kind = "input" if result.task.action == _VALIDATION else "testbed"
            message = f'{result.host.get_name()}: "{result.task.name}" failed: {_cause(result.result)}'
        _emit("failure", kind=kind, message=message)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        message = f"{result.host.get_name()}: cannot be reached: {_cause(result.result)}"
        _emit("failure", kind="testbed", message=message)
