"""Running `ansible-playbook` as a child whose events we read and whose signals we forward."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from vcpe.cli.ansible_settings import environment
from vcpe.errors import InputError, LabError, VcpeError, error_of_kind
from vcpe.lifetime import end_with_parent, require_linux
from vcpe.spec.inventory_files import inventory_files

# -P keeps a yaml.py in the user's folder from standing in for the library.
ANSIBLE = (sys.executable, "-P", "-m", "ansible")
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# Tasks with this tag finish before a first Ctrl-C takes effect: apt, cut short, leaves dpkg broken.
_UNINTERRUPTIBLE = "uninterruptible"
_MEMORY = "/dev/shm"

Event = dict[str, Any]


class Interrupted(Exception):
    def __init__(self, number: int) -> None:
        super().__init__(f"Stopped by {signal.Signals(number).name}.")
        self.exit_code = 128 + number


@contextlib.contextmanager
def handling_stop_signals(handler: Callable[[int], None]) -> Iterator[None]:
    previous = {number: signal.signal(number, lambda number, _: handler(number)) for number in STOP_SIGNALS}
    try:
        yield
    finally:
        for number, old_handler in previous.items():
            signal.signal(number, old_handler)


@dataclass(frozen=True)
class Access:
    """An inventory, and the passwords that its user typed."""

    path: Path
    vault_password: str | None = field(default=None, repr=False)
    become_password: str | None = field(default=None, repr=False)


def _in_memory(text: str) -> IO[str]:
    """Ansible would run a password file that is executable."""
    file = os.fdopen(os.memfd_create("password"), "w", encoding="utf-8")
    os.fchmod(file.fileno(), 0o600)
    print(text, file=file, flush=True)
    return file


@contextlib.contextmanager
def _scratch_in_memory(cleans_up: bool) -> Iterator[dict[str, str]]:
    """Variables with which Ansible can clean up although the disk is full. Builds would not fit there."""
    if not (cleans_up and os.access(_MEMORY, os.W_OK)):
        yield {}
        return
    with tempfile.TemporaryDirectory(prefix="vcpe-", dir=_MEMORY) as folder:
        yield {"ANSIBLE_LOCAL_TEMP": folder, "TMPDIR": folder}


def _as_data(value: object) -> object:
    """Marks text so that Ansible does not read a `{{` in it as a template."""
    return {"__ansible_unsafe": value} if isinstance(value, str) else value


def _why_unparsed(path: Path, output: str) -> str:
    """Ansible gives each of its parsers' reasons several times."""
    for file in (file for file in inventory_files([path]) if json.detect_encoding(file.read_bytes()) != "utf-8"):
        return f"Save {file.name} as UTF-8 without a byte order mark."
    lines = re.findall(r"(?m)(?<=' plugin: ).*|^Origin: .*:\d+$", output)
    return "\n".join(["Fix it as YAML, with a name that ends in .yml, or as INI:", *dict.fromkeys(lines or [output])])


@dataclass
class Playbooks:
    """One run of `ansible-playbook`. `tell` receives each event of plugins/callback/events.py."""

    access: Access
    names: Sequence[str]
    variables: Mapping[str, object]
    tell: Callable[[Event], None]
    options: Sequence[str] = ()
    interruptible: bool = True

    _process: "subprocess.Popen[str] | None" = None
    _signals: list[int] = field(default_factory=list)
    _protected: bool = False
    _stopping: bool = False

    def run(self) -> None:
        require_linux()
        with (
            os.fdopen(os.memfd_create("errors"), "w+") as errors,
            _scratch_in_memory(cleans_up=not self.interruptible) as scratch,
            _in_memory(self.access.vault_password or "") as vault,
            handling_stop_signals(self._on_signal),
        ):
            with self._start(errors, scratch, vault.fileno()) as process:
                self._process = process
                failure = self._follow(process)
            if self._signals:
                raise Interrupted(self._signals[0])
            if failure:
                raise error_of_kind(failure["kind"], failure["message"])
            if process.returncode != 0:
                errors.seek(0)
                raise self._error_outside_tasks(process.returncode, errors.read().strip())

    def _error_outside_tasks(self, code: int, output: str) -> VcpeError:
        path = self.access.path
        if "no vault secrets" in output or "Decryption failed" in output:
            return InputError(
                f"{path}: has a vault that cannot be opened. Add --ask-vault-pass, or set vault_password_file in "
                f"ansible.cfg.\n{output}"
            )
        if re.search("No inventory was parsed|(?i:failed to parse inventory)|YAML parsing failed", output):
            return InputError(f"{path}: Ansible cannot read this inventory. {_why_unparsed(path, output)}")
        return LabError(f"ansible-playbook ended with code {code}:\n{output}")

    def _start(self, errors: IO[str], scratch: dict[str, str], vault_fd: int) -> "subprocess.Popen[str]":
        variables = json.dumps({name: _as_data(value) for name, value in self.variables.items()})
        command = [*ANSIBLE, "playbook", "-i", str(self.access.path), "-e", variables]
        command += [*self.options, *(["--become-password-file=-"] if self.access.become_password else [])]
        command += [f"--vault-password-file=/dev/fd/{vault_fd}"] if self.access.vault_password else []
        return subprocess.Popen(
            [*command, *(f"vcpe.lab.{name}" for name in self.names)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=environment() | scratch,
            text=True,
            pass_fds=[vault_fd] if self.access.vault_password else [],
            # Ctrl-C reaches us alone, and we decide when Ansible hears of it.
            start_new_session=True,
            preexec_fn=end_with_parent if self.interruptible else None,
        )

    def _follow(self, process: "subprocess.Popen[str]") -> Event | None:
        """Returns the first failure."""
        assert process.stdin
        assert process.stdout
        with contextlib.suppress(BrokenPipeError), process.stdin:
            process.stdin.write(self.access.become_password or "")
        failure = None
        self._stop_if_due()
        for line in process.stdout:
            event = json.loads(line) if line.startswith('{"event"') else {"event": "line", "text": line.strip()}
            if event["event"] == "task":
                self._protected = _UNINTERRUPTIBLE in event["tags"]
                self._stop_if_due()
            if event["event"] == "failure" and failure is None:
                failure = event
            self.tell(event)
        return failure

    def _on_signal(self, number: int) -> None:
        if not self.interruptible:
            return
        self._signals.append(number)
        if self._protected and len(self._signals) == 1:
            os.write(2, b"\nStopping once apt has finished. Press Ctrl-C again to stop now.\n")
        self._stop_if_due()

    def _stop_if_due(self) -> None:
        if self._process and len(self._signals) > self._protected:
            # Ansible passes SIGTERM on to its workers. SIGKILL is for an Ansible that did not react.
            self._process.send_signal(signal.SIGKILL if self._stopping else signal.SIGTERM)
            self._stopping = True
