"""The base of every action. It alone touches Ansible's private API."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display
from pydantic import ValidationError, validate_call

from vcpe.errors import InputError, VcpeError
from vcpe.lab.host import Host, Result
from vcpe.lab.preflight import NEEDS_ROOT
from vcpe.lifetime import end_with_parent

Outcome = dict[str, Any]


class LabAction(ActionBase):
    """A subclass defines `perform`. Its annotated parameters are the task's arguments, checked by pydantic."""

    perform: Callable[..., Outcome]
    # Whether `perform` may run in check mode: it only reads, or it looks at `check_mode` itself.
    runs_in_check_mode: ClassVar[bool] = False

    host: Host
    check_mode: bool

    def __init_subclass__(cls) -> None:
        # Once, as the plugin loads, and not again in each task's worker.
        cls.perform = validate_call(cls.perform)

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Outcome:
        super().run(tmp, task_vars)
        end_with_parent()
        self.host = Host(
            str((task_vars or {})["inventory_hostname"]), self._execute, lost_connection=(AnsibleConnectionFailure,)
        )
        self.check_mode = self._task.check_mode
        if self.check_mode and not self.runs_in_check_mode:
            return {"skipped": True, "msg": "check mode"}
        try:
            return {"changed": False, **self._perform_with(json.loads(json.dumps(self._task.args)))}
        except VcpeError as error:
            return {"failed": True, "msg": str(error), "failure_kind": error.kind}

    @property
    def playbook_pid(self) -> int:
        """An action runs in a worker that `ansible-playbook` forked."""
        return os.getppid()

    def read_yaml(self, path: Path) -> Any:
        """A file on the control machine, which may be in Vault."""
        try:
            return json.loads(json.dumps(self._loader.load_from_file(str(path), cache="none")))
        except AnsibleError:
            # Ansible's own message would quote the file.
            raise InputError(f"{path}: cannot be read as YAML. If it is in Vault, give Ansible the password.") from None

    def announce(self, text: str) -> Outcome:
        """Shows under plain Ansible as a warning, and reaches the CLI in the outcome."""
        Display().warning(text)
        return {"notice": text}

    def _perform_with(self, arguments: dict[str, Any]) -> Outcome:
        try:
            return self.perform(**arguments)
        except ValidationError as error:
            if not error.title.endswith("perform"):
                raise
            problems = [f"{'.'.join(map(str, found['loc']))}: {found['msg']}" for found in error.errors()]
            raise InputError(f'{self.host.name}: bad value for "{self._task.name}": {"; ".join(problems)}.') from None

    def _execute(self, command: str, stdin: str | None) -> Result:
        try:
            # Given input, ssh asks for no terminal, which would mix the two outputs and change their line ends.
            stdin = stdin or ("\n" if self._connection.transport == "ssh" else None)
            result = self._low_level_execute_command(command, in_data=stdin and stdin.encode())
        except AnsibleError as error:
            lost = isinstance(error, AnsibleConnectionFailure)
            if lost or not any(word in str(error) for word in ("become", "sudo")):
                raise
            raise self.host.error(NEEDS_ROOT) from None
        return Result(result["rc"], result["stdout"], result["stderr"])
