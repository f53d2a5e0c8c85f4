"""The lock that gives a host's lab to one run at a time, and what a run owes the lab when it ends."""

import hashlib
import socket
from pathlib import Path, PurePosixPath

from pydantic import ValidationError

from vcpe.errors import BusyError
from vcpe.host import ledger, parts
from vcpe.host.shell import Host, words
from vcpe.model import Model


class Owner(Model):
    """A process on a control machine. Boot and start time keep a reused pid from passing for it."""

    machine: str
    boot: str
    pid: int
    started: str

    @classmethod
    def of_process(cls, pid: int) -> "Owner | None":
        try:
            state, *fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        except OSError:
            return None
        if state == "Z":
            return None
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return cls(machine=socket.gethostname(), boot=boot, pid=pid, started=fields[18])

    def may_be_alive(self) -> bool:
        return self.machine != socket.gethostname() or Owner.of_process(self.pid) == self


def _lock_path(host: Host) -> PurePosixPath:
    return host.state_dir / "lock"


def _transient_path(host: Host) -> PurePosixPath:
    """Marks a lab that is to go when the run that started it ends."""
    return host.state_dir / "transient"


def _living(text: str) -> Owner | None:
    try:
        owner = Owner.model_validate_json(text)
    except ValidationError:
        return None
    return owner if owner.may_be_alive() else None


def holder(host: Host) -> Owner | None:
    return _living(host.read(_lock_path(host)))


def busy_message(host: Host, owner: Owner) -> str:
    fix = "Wait for it, or stop it."
    if owner.machine != socket.gethostname():
        fix += f" If it has ended, delete {_lock_path(host)} on {host.name}."
    return f"another run is using the lab (process {owner.pid} on {owner.machine}). {fix}"


def claim(host: Host, owner: Owner, transient: bool) -> bool:
    """Take the lock. Returns whether the lab of a run that was killed had to be cleared."""
    lock = words(_lock_path(host))
    while (found := host.read(_lock_path(host))) != owner.model_dump_json():
        if other := _living(found):
            raise BusyError(f"{host.name}: {busy_message(host, other)}")
        swap = (
            f"mkdir -p -m 755 {words(host.state_dir)}\n"
            f'[ "$(cat {lock} 2>/dev/null)" = {words(found.strip())} ] || exit 0\n'
            f"umask 022; printf %s {words(owner.model_dump_json())} >{lock}.new; mv {lock}.new {lock}"
        )
        host.output(words("flock", host.state_dir.parent, "sh", "-ec", swap), "lock the lab")

    started_by = host.read(_transient_path(host))
    cleared = False
    if started_by and started_by != owner.model_dump_json():
        cleared = parts.clear(host)
        host.output(words("rm", _transient_path(host)), "update the lab's state")
    if transient and not ledger.entries(host):
        host.write(_transient_path(host), owner.model_dump_json())
    return cleared


def identity(host: Host) -> str:
    """It outlasts a reboot. A machine's id is not for others to see, and its clones may share it."""
    told = host.output("cat /etc/machine-id 2>/dev/null || true; uname -n", "read its identity")
    return hashlib.sha256(f"vcpe {told}".encode()).hexdigest()[:12]


def is_transient(host: Host) -> bool:
    return bool(host.read(_transient_path(host)))


def release(host: Host) -> None:
    """What still stands is kept. An empty lab leaves no trace."""
    paths = [_transient_path(host), _lock_path(host)] if ledger.entries(host) else [host.state_dir]
    host.output(words("flock", host.state_dir.parent, "rm", "-rf", *paths), "unlock the lab")
