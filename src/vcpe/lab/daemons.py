"""Processes that outlive the task that starts them.

Each inherits a file lock and so holds it until it ends. That tells exactly whether it runs, lets us wait
for its end without polling, and means that a pid is never signalled after another process has taken it.
"""

from pathlib import PurePosixPath

from vcpe.lab import ledger
from vcpe.lab.host import Host, in_namespace, words
from vcpe.lab.ledger import Entry, Part
from vcpe.model import Model

_LOG_LINES = 15
_STOP_TIMEOUT_S = 10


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


def log_path(state_dir: PurePosixPath, name: str) -> PurePosixPath:
    return state_dir / "daemons" / name / "log"


def _folder(host: Host, name: str) -> PurePosixPath:
    return log_path(host.state_dir, name).parent


def alive_test(host: Host, name: str) -> str:
    lock = words(_folder(host, name) / "lock")
    return f"{{ [ -e {lock} ] && ! flock --shared --nonblock {lock} true; }}"


def pid_text(host: Host, name: str) -> str:
    """Shell text for the daemon's pid. It is only true while `alive_test` holds."""
    return f'"$(cat {words(_folder(host, name) / "pid")})"'


def start(host: Host, part: Part, daemon: Daemon) -> None:
    if daemon.afterwards:
        ledger.record(host, Entry(part=part, kind="change", name=f"what {daemon.name} left", undo=daemon.afterwards))
    entry = Entry(part=part, kind="daemon", name=daemon.name)
    ledger.record(host, entry)
    remove(host, entry)
    folder = _folder(host, daemon.name)
    command = [
        *(f"{name}={value}" for name, value in daemon.environment.items()),
        *in_namespace(daemon.namespace),
        *(["taskset", "--cpu-list", ",".join(map(str, daemon.cpus))] if daemon.cpus else []),
        *daemon.argv,
    ]
    if daemon.service:
        _start_service(host, daemon.name, command)
        return
    launcher = ["start-stop-daemon", "--start", "--background", "--no-close", "--make-pidfile"]
    host.output(
        f"mkdir -p {words(folder)}\n"
        f"exec 9>{words(folder / 'lock')}\n"
        "flock 9\n"
        f"{words(*launcher, '--pidfile', folder / 'pid', '--startas', '/usr/bin/env', '--', *command)}"
        f" </dev/null >{words(folder / 'log')} 2>&1",
        f"start {daemon.name}",
    )


def _start_service(host: Host, name: str, command: list[str]) -> None:
    """From a file, because systemd would expand a $ or a % in the command."""
    folder = _folder(host, name)
    script = f"cd {words(folder)}\nexec 9>lock >log 2>&1\nflock 9\necho $$ >pid\ncd /\nexec env {words(*command)}\n"
    host.write(folder / "run", script)
    options = ["--quiet", "--collect", f"--description=vcpe {name}", "--property=LimitMEMLOCK=infinity"]
    host.output(
        f"{words('systemd-run', *options, '/bin/sh', '-e', folder / 'run')}\n"
        f"until [ -s {words(folder / 'pid')} ]; do sleep 0.02; done",
        f"start {name}",
    )


def _becomes_ready(host: Host, daemon: Daemon, timeout_s: float) -> bool:
    probe = words("env", *(f"{name}={value}" for name, value in daemon.environment.items()), *daemon.ready)
    alive = alive_test(host, daemon.name)
    return host.attempt(f"until {probe}; do {alive} || exit 1; sleep 0.05; done; {alive}", timeout_s).code == 0


def restart_if_stuck(host: Host, part: Part, daemon: Daemon) -> None:
    patience_s = daemon.restart_after_s
    if patience_s and not _becomes_ready(host, daemon, patience_s) and host.succeeds(alive_test(host, daemon.name)):
        start(host, part, daemon)


def await_ready(host: Host, daemon: Daemon, timeout_s: float) -> None:
    if _becomes_ready(host, daemon, timeout_s):
        return
    alive = alive_test(host, daemon.name)
    problem = f"is not ready after {timeout_s:.0f} s" if host.succeeds(alive) else "ended as it started"
    raise host.error(f"{daemon.name} {problem}. {log_tail(host, daemon.name)}")


def await_exit(host: Host, name: str, timeout_s: float) -> bool:
    lock = _folder(host, name) / "lock"
    return (
        host.attempt(words("flock", "--shared", "--wait", f"{timeout_s:.0f}", lock, "true"), timeout_s + 10).code == 0
    )


def require_alive(host: Host, names: list[str]) -> None:
    script = "\n".join(f"{alive_test(host, name)} || echo {words(name)}" for name in names)
    if dead := host.output(script, "look at the lab's processes").split():
        raise host.error(f"{dead[0]} is no longer running. {log_tail(host, dead[0])}")


def log_tail(host: Host, name: str) -> str:
    """Without Open vSwitch's INFO lines, which bury the cause."""
    log = words(log_path(host.state_dir, name))
    lines = host.attempt(f"grep -avF '|INFO|' {log} | tail -n {_LOG_LINES}").stdout.splitlines()
    told = "\n    ".join(["Its log ends:", *lines]) if lines else ""
    # A full disk keeps itself out of the log.
    if host.succeeds(f'[ "$(df --output=avail {words(host.state_dir)} | tail -n 1)" -eq 0 ]'):
        return f"No space is left for {host.state_dir}: free some. {told}".rstrip()
    return told or "Its log gives no cause; was it killed? See dmesg."


def remove(host: Host, entry: Entry) -> None:
    folder = _folder(host, entry.name)
    alive = alive_test(host, entry.name)
    # CONT, because a stopped process acts on no TERM. The lock goes a moment before the memory does,
    # hence the wait for the threads: hugepages cannot be given back until then.
    host.output(
        f"if {alive}; then\n"
        f"  pid={pid_text(host, entry.name)}\n"
        "  for signal in TERM KILL; do\n"
        f'    if {alive}; then kill -s $signal "$pid" && kill -s CONT "$pid" || true; fi 2>/dev/null\n'
        f"    ! flock --shared --wait {_STOP_TIMEOUT_S} {words(folder / 'lock')} true || break\n"
        "  done\n"
        f'  if {alive}; then echo "process $pid survived SIGKILL" >&2; exit 1; fi\n'
        "  for _ in $(seq 100); do\n"
        "    grep -qs '^State:.[^ZX]' /proc/$pid/task/*/status || break\n"
        "    sleep 0.02\n"
        "  done\n"
        "fi\n"
        f"rm -rf {words(folder)}",
        f"stop {entry.name}",
    )
