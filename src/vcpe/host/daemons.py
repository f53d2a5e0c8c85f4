"""Processes that outlive the task that starts them.

Each inherits a file lock, and a mark in its environment. The lock lets us wait for its end without polling.
A process is the daemon's if it has either, so its children are found, and a pid that was reused is never signalled.
"""

import secrets
from collections.abc import Sequence
from pathlib import PurePosixPath

from vcpe.host import ledger
from vcpe.host.ledger import Entry, Part
from vcpe.host.shell import Host, in_namespace, words
from vcpe.model import Model

_LOG_LINES = 15
LOG_BYTES = 4 << 20  # of a log, and of the one before it
_STOP_TIMEOUT_S = 10
# For a loop that polls: short at first, since most daemons are ready at once.
PAUSE = "if [ $((turns += 1)) -lt 50 ]; then sleep 0.01; else sleep 0.05; fi"
_READY_TIMEOUT_S = 300  # an emulated guest takes longest; a daemon that ends is noticed at once


class Daemon(Model):
    name: str
    argv: tuple[str, ...]
    namespace: str | None = None
    service: bool = False  # started by systemd, and so apart from the SSH session
    cpus: tuple[int, ...] = ()
    environment: dict[str, str] = {}
    ready: tuple[str, ...] = ("true",)  # a command that succeeds once the daemon serves
    restart_after_s: float | None = None  # once, if it runs and is not ready by then
    afterwards: str = ""  # shell text that removes what it leaves behind
    whole_log: bool = False  # only for one that ends by itself, and whose plan bounds what it prints


def log_path(state_dir: PurePosixPath, name: str) -> PurePosixPath:
    return state_dir / "daemons" / name / "log"


def _folder(host: Host, name: str) -> PurePosixPath:
    return log_path(host.state_dir, name).parent


def _locked_test(host: Host, name: str) -> str:
    lock = words(_folder(host, name) / "lock")
    return f"{{ [ -e {lock} ] && ! flock --shared --nonblock {lock} true; }}"


def alive_test(host: Host, name: str) -> str:
    """Of its first process, since children may keep the lock. A user who may not look at that goes by the lock."""
    files, lock = f"/proc/{pid_text(host, name)}/fd", words(_folder(host, name) / "lock")
    hidden = f"[ -d {files} ] && [ ! -r {files} ]"
    return f"{{ {_locked_test(host, name)} && {{ [ {files}/9 -ef {lock} ] || {{ {hidden}; }}; }}; }}"


def pid_text(host: Host, name: str) -> str:
    """Shell text for the daemon's pid. It is only true while `alive_test` holds."""
    return f'"$(cat {words(_folder(host, name) / "pid")})"'


def start(host: Host, part: Part, daemon: Daemon) -> None:
    folder, mark = _folder(host, daemon.name), f"VCPE_DAEMON={secrets.token_hex(16)}"
    left = Entry(part=part, kind="change", name=f"what {daemon.name} left", undo=daemon.afterwards)
    entries = [*[left] * bool(daemon.afterwards), Entry(part=part, kind="daemon", name=daemon.name)]
    script = [
        *(ledger.record_script(host, entry) for entry in entries),
        _stop_script(host, daemon.name),
        f"(umask 022; mkdir -p {words(folder)})",
        f"echo {mark} >{words(folder / 'mark')}",
        f"printf %s {words(_run_script(folder, daemon, mark, daemon.cpus or host.cpus))} >{words(folder / 'run')}",
        _service_script(folder, daemon.name) if daemon.service else _background_script(folder),
    ]
    host.output("\n".join(script), f"start {daemon.name}")


def _run_script(folder: PurePosixPath, daemon: Daemon, mark: str, cpus: tuple[int, ...]) -> str:
    """It goes in a file, because systemd would expand a $ or a % in a command."""
    command = [
        *(f"{name}={value}" for name, value in daemon.environment.items()),
        *in_namespace(daemon.namespace),
        *(["taskset", "--cpu-list", ",".join(map(str, cpus))] if cpus else []),
        *daemon.argv,
    ]
    script = [words("cd", folder), f"export {mark}"]
    if daemon.service:
        script += ["exec 9>lock >log 2>&1", "flock 9", "echo $$ >pid"]
    if not daemon.whole_log:
        # The writer ends when the daemon has, so that it gets its last words. On a full disk it reads on.
        rotate = words("split", f"--bytes={LOG_BYTES}", "--filter=cp log log.1; cat >log || cat >/dev/null")
        script += ["mkfifo output", f"(trap '' TERM; SHELL=/bin/sh {rotate} <output &)", "exec >output 2>&1"]
    return "\n".join([*script, "cd /", f"exec env {words(*command)}", ""])


def _background_script(folder: PurePosixPath) -> str:
    launcher = ["start-stop-daemon", "--start", "--background", "--no-close", "--make-pidfile"]
    return (
        f"exec 9>{words(folder / 'lock')}\n"
        "flock 9\n"
        f"{words(*launcher, '--pidfile', folder / 'pid', '--startas', '/bin/sh', '--', '-e', folder / 'run')}"
        f" </dev/null >{words(folder / 'log')} 2>&1"
    )


def _service_script(folder: PurePosixPath, name: str) -> str:
    options = ["--quiet", "--collect", f"--description=vcpe {name}", "--property=LimitMEMLOCK=infinity"]
    return (
        f"{words('systemd-run', *options, '/bin/sh', '-e', folder / 'run')}\n"
        f"until [ -s {words(folder / 'pid')} ]; do sleep 0.02; done"
    )


def _becomes_ready(host: Host, daemon: Daemon, timeout_s: float) -> bool:
    probe = words("env", *(f"{name}={value}" for name, value in daemon.environment.items()), *daemon.ready)
    alive = alive_test(host, daemon.name)
    return host.attempt(f"until {probe}; do {alive} || exit 1; {PAUSE}; done; {alive}", timeout_s).code == 0


def start_all(host: Host, part: Part, daemons: Sequence[Daemon]) -> None:
    for daemon in daemons:
        start(host, part, daemon)
    await_all(host, part, daemons)


def await_all(host: Host, part: Part, daemons: Sequence[Daemon]) -> None:
    """Of daemons that have been started, until each is ready."""
    for daemon in daemons:
        patience_s = daemon.restart_after_s
        if patience_s and not _becomes_ready(host, daemon, patience_s) and host.succeeds(alive_test(host, daemon.name)):
            start(host, part, daemon)
        await_ready(host, daemon, _READY_TIMEOUT_S)


def await_ready(host: Host, daemon: Daemon, timeout_s: float) -> None:
    if _becomes_ready(host, daemon, timeout_s):
        return
    alive = alive_test(host, daemon.name)
    problem = f"is not ready after {timeout_s:.0f} s" if host.succeeds(alive) else "ended as it started"
    raise host.error(f"{daemon.name} {problem}. {log_tail(host, daemon.name)}")


def await_event(host: Host, name: str, timeout_s: float, fifo: object, wanted: str = "ended") -> str:
    """The word "ended" or "waited", or a wanted one that the daemon wrote to the FIFO. Nothing polls."""
    wait = words("flock", "--shared", "--wait", f"{timeout_s:.0f}", _folder(host, name) / "lock", "true")
    path = words(fifo)
    script = (
        f"rm -f {path}; mkfifo {path}; exec 8<>{path}\n"
        f"{{ if {wait}; then echo ended; else echo waited; fi; }} </dev/null >&8 2>/dev/null &\n"
        f"while read -r event <&8; do case $event in ended | waited | {wanted}) break ;; esac; done\n"
        f"rm -f {path}; echo $event"
    )
    return host.output(script, f"wait for {name}", timeout_s + 10).strip()


def ended_log_script(host: Host, name: str, timeout_s: int) -> str:
    """Waits for a daemon to end, and prints its whole log. Its ledger entry stays."""
    wait = words("flock", "--shared", "--wait", timeout_s, _folder(host, name) / "lock", "true")
    return f"{wait}\ncat {words(log_path(host.state_dir, name))}"


def last_words_script(host: Host, name: str) -> str:
    """The same, after asking one that has no children to end."""
    end = f"if {alive_test(host, name)}; then kill {pid_text(host, name)}; fi"
    return f"{end}\n{ended_log_script(host, name, _STOP_TIMEOUT_S)}"


def require_alive(host: Host, names: list[str]) -> None:
    script = "\n".join(f"{alive_test(host, name)} || echo {words(name)}" for name in names)
    if dead := host.output(script, "look at the lab's processes").split():
        raise host.error(f"{dead[0]} is no longer running. {log_tail(host, dead[0])}")


def log_tail(host: Host, name: str) -> str:
    """Without Open vSwitch's INFO lines, which bury the cause."""
    log = words(log_path(host.state_dir, name))
    lines = host.attempt(f"cat {log}.1 {log} | grep -avF '|INFO|' | tail -n {_LOG_LINES}").stdout.splitlines()
    told = "\n    ".join(["Its log ends:", *lines]) if lines else ""
    # A full disk keeps itself out of the log.
    if host.succeeds(f'[ "$(df --output=avail {words(host.state_dir)} | tail -n 1)" -eq 0 ]'):
        return f"No space is left for {host.state_dir}: free some. {told}".rstrip()
    return told or "Its log gives no cause; was it killed? See dmesg."


def _stop_script(host: Host, name: str) -> str:
    """Ends the daemon and all that it started, or fails.

    CONT, because a stopped process acts on no TERM. KILL is repeated for a child that was born meanwhile.
    Lock and mark go a moment before the memory does, hence the wait for the threads.
    """
    folder = _folder(host, name)
    lock, mark = words(folder / "lock"), words(folder / "mark")
    return f"""\
members() {{
  {{
    for file in $(find /proc/[0-9]*/fd/9 -maxdepth 0 -lname '*/lock'); do [ ! $file -ef {lock} ] || echo $file; done
    grep -lxzFf {mark} /proc/[0-9]*/environ || true
  }} 2>/dev/null | cut -d / -f 3 | sort -u
}}
running() {{
  for pid; do ! grep -qs '^State:.[^ZX]' /proc/$pid/task/*/status || echo $pid; done
}}
if [ -e {lock} ]; then
  pids=$(members) left=
  for signal in TERM KILL KILL KILL; do
    [ -n "$pids$left" ] || break
    {{ kill -s $signal $pids || true; kill -s CONT $pids || true; }} 2>/dev/null
    deadline=$(($(date +%s) + {_STOP_TIMEOUT_S}))
    while left=$(running $pids $left) && [ -n "$left" ] && [ $(date +%s) -lt $deadline ]; do
      pids=
      sleep 0.01
    done
    pids=$(members)
  done
  if [ -n "$pids$left" ]; then echo process ${{pids:-$left}} survived SIGKILL >&2; exit 1; fi
  flock --shared --wait 1 {lock} true || {{ echo a process that cannot be seen from here holds {lock} >&2; exit 1; }}
fi
rm -rf {words(folder)}"""


def remove(host: Host, entry: Entry) -> None:
    host.output(_stop_script(host, entry.name), f"stop {entry.name}")
