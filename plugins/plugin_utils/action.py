"""The base of every action. It alone touches Ansible's private API."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display
from pydantic import ValidationError, validate_call

from vcpe.errors import InputError, VcpeError
from vcpe.host.shell import Host, Result
from vcpe.lifetime import end_with_parent, require_linux
from vcpe.precheck.capabilities import NEEDS_ROOT
from vcpe.spec.inventory import Variables
from vcpe.spec.variables import NAMES

Outcome = dict[str, Any]
require_linux()
# As Ansible was started. The callback pace may keep it to fewer.
OWN_CPUS = frozenset(os.sched_getaffinity(0))


class LabAction(ActionBase):
    """A subclass defines `perform`. Its annotated parameters are the task's arguments, checked by pydantic."""

    perform: Callable[..., Outcome]

    host: Host
    check_mode: bool

    def __init_subclass__(cls) -> None:
        # Once, as the plugin loads, and not again in each task's worker.
        if "perform" in vars(cls):
            cls.perform = validate_call(cls.perform)

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Outcome:
        super().run(tmp, task_vars)
        end_with_parent()
        self._task_vars = task_vars or {}
        self.is_local = self._connection.transport == "local"
        name, cpus = str(self._task_vars["inventory_hostname"]), tuple(sorted(OWN_CPUS)) if self.is_local else ()
        self.host = Host(name, self._execute, cpus=cpus, lost_connection=(AnsibleConnectionFailure,))
        self.check_mode = self._task.check_mode
        if self.check_mode and not isinstance(self, CheckModeAction):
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

    def read_text(self, path: Path) -> str:
        """Nothing, of a file in a vault whose password we lack. Ansible has refused any that our hosts need."""
        try:
            return str(self._loader.get_text_file_contents(str(path)))
        except AnsibleError:
            return ""

    def variables_of(self, host: str) -> Variables:
        """From the inventory and the command line, with what the play sets for all its hosts."""
        every = self._task_vars["hostvars"]
        own = every.raw_get(self.host.name)
        # Ansible adds this host's connection to a task's variables.
        of_task = {name: it for name, it in self._task_vars.items() if not name.startswith("ansible_")}
        of_play = {name: it for name, it in of_task.items() if name not in own and name != "vars"}
        overrides = {name: of_task[name] for name in NAMES if name in of_task and own.get(name) != of_task[name]}
        raw = of_play | every.raw_get(host) | overrides
        templar = self._templar.copy_with_new_env(available_variables=raw)

        def value(name: str) -> Any:
            try:
                return json.loads(json.dumps(templar.template(raw[name]), default=str))
            except AnsibleError as error:
                raise ValueError(error.message) from None

        return Variables(list(raw), value)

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
            # This spares two processes. Over SSH, it would make a timeout look like a lost connection.
            command = f"exec {command}" if self.is_local else command
            result = self._low_level_execute_command(command, in_data=stdin and stdin.encode())
        except AnsibleError as error:
            lost = isinstance(error, AnsibleConnectionFailure)
            if lost or not any(word in str(error) for word in ("become", "sudo")):
                raise
            raise self.host.error(NEEDS_ROOT) from None
        return Result(result["rc"], result["stdout"], result["stderr"])


class CheckModeAction(LabAction):
    """One that runs in check mode too: it only reads, or it looks at `check_mode` itself."""
