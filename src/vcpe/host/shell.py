"""A host as the library sees it: something that runs shell commands."""

import shlex
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import TypeVar

from vcpe.errors import LabError

# One place for each host, so that its lock keeps any two labs apart.
STATE_DIR = PurePosixPath("/run/vcpe")
CACHE_DIR = PurePosixPath("/var/cache/vcpe")
# What is needed to undo a server's tuning, and so must outlast a reboot.
KEPT_DIR = PurePosixPath("/var/lib/vcpe")

_KILLED = (124, 137, -9)
_RECONNECT_S = 2
_ARGUMENT_CHARACTERS = 16_000  # Linux takes 128 kB, and each level of quoting adds to it

T = TypeVar("T")


@dataclass(frozen=True)
class Result:
    code: int
    stdout: str
    stderr: str


def words(*arguments: object) -> str:
    """Arguments as shell text in which each stays one word."""
    return shlex.join(str(argument) for argument in arguments)


def write_script(path: PurePosixPath, text: str) -> str:
    """The file appears whole."""
    partial = words(f"{path}.partial")
    return f"umask 022\nmkdir -p {words(path.parent)}\nprintf %s {words(text)} >{partial}\nmv {partial} {words(path)}"


def in_namespace(namespace: str | None) -> list[str]:
    return ["ip", "netns", "exec", namespace] if namespace else []


@dataclass(frozen=True)
class Host:
    name: str
    run: Callable[[str, str | None], Result]  # a command, and its input
    state_dir: PurePosixPath = STATE_DIR
    cpus: tuple[int, ...] = ()  # for a daemon that names none, where commands may run on fewer
    lost_connection: tuple[type[Exception], ...] = ()  # what `run` raises then

    def despite_lost_connections(self, step: Callable[[], T], deadline: float) -> T:
        """For a step that may be repeated. The deadline is on the monotonic clock."""
        while True:
            try:
                return step()
            except self.lost_connection:
                if time.monotonic() > deadline:
                    raise
                time.sleep(_RECONNECT_S)

    def attempt(self, script: str, timeout_s: float = 60, stdin: str | None = None) -> Result:
        """Run a script that stops at its first failing command, and that cannot hang."""
        prelude = "export LC_ALL=C PATH=$PATH:/usr/sbin:/sbin\n"
        if stdin is None and len(script) > _ARGUMENT_CHARACTERS:
            script, stdin = 'eval "$(cat)"', script
        return self.run(words("timeout", "-s", "KILL", f"{timeout_s:.0f}", "sh", "-ec", prelude + script), stdin)

    def succeeds(self, script: str) -> bool:
        return self.attempt(script).code == 0

    def output(self, script: str, purpose: str, timeout_s: float = 60, stdin: str | None = None) -> str:
        """`purpose` completes "cannot ..." in the error. A secret goes in `stdin`: logs and `ps` show the script."""
        result = self.attempt(script, timeout_s, stdin)
        if result.code in _KILLED:
            raise self.error(f"cannot {purpose}: no answer in {timeout_s:.0f} s.")
        if result.code != 0:
            cause = (result.stderr or result.stdout).strip() or f"exit code {result.code}"
            # dash has no other word for a write that failed.
            hint = f". Is a disk full, or {self.state_dir.parent}?" * cause.endswith("printf: I/O error")
            raise self.error(f"cannot {purpose}: {cause}{hint}")
        return result.stdout

    def sections(self, scripts: dict[str, str], purpose: str) -> dict[str, str]:
        """The output of several scripts, for one round trip."""
        separator = "\n--vcpe-section--\n"
        joined = f"\nprintf %s {words(separator)}\n".join(scripts.values())
        outputs = self.output(joined, purpose, 180).split(separator)
        return dict(zip(scripts, (output.strip() for output in outputs), strict=True))

    def read(self, path: PurePosixPath) -> str:
        """A missing file reads as empty."""
        return self.output(f"[ ! -e {words(path)} ] || cat {words(path)}", f"read {path}")

    def write(self, path: PurePosixPath, text: str) -> None:
        self.output(write_script(path, text), f"write {path}")

    def error(self, message: str) -> LabError:
        return LabError(f"{self.name}: {message}")
