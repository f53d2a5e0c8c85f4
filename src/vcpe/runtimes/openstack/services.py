"""A set of systemd services and their configuration, which is redone as a whole when any of it differs."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import PurePosixPath

from vcpe.errors import InputError
from vcpe.host.shell import KEPT_DIR, Host, words
from vcpe.model import Model
from vcpe.runtimes.openstack.access import no_proxy
from vcpe.runtimes.openstack.secrets import Secrets
from vcpe.spec.cloud_vars import Controller

CONTROLLER, NODE = "controller", "compute-node"
_CERTIFICATE = "/etc/vcpe/controller.crt"  # the roles name it too
_LOG_LINES = 12


class File(Model):
    path: str
    content: str
    owner: str | None = None  # the one user who may read it; None for a file that holds no secret


class Services(Model):
    name: str
    units: tuple[str, ...]
    files: tuple[File, ...] = ()
    settings: object = None  # whatever else they are configured by


def as_clients(services: Services, controller: Controller) -> Services:
    """They call the controller, and trust its certificate alone. systemd's DefaultEnvironment may name a proxy."""
    environment = f"no_proxy={no_proxy(controller)} REQUESTS_CA_BUNDLE={_CERTIFICATE}"
    content = f"# Written by vcpe.\n[Service]\nEnvironment={environment}\n"
    files = [
        File(path=f"/etc/systemd/system/{it}.service.d/vcpe-client.conf", content=content) for it in services.units
    ]
    files.append(File(path=_CERTIFICATE, content="<secret:certificate>"))
    return services.model_copy(update={"files": (*services.files, *files)})


def _stamp_path(name: str) -> PurePosixPath:
    """It is there once the services are ours, and holds their fingerprint once they are ready."""
    return KEPT_DIR / f"{name}.stamp"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _fingerprint(services: Services, secrets: Secrets) -> str:
    return _digest(secrets.fill(json.dumps(services.plain(), sort_keys=True)))


def _active(host: Host, units: Sequence[str]) -> list[str]:
    states = host.attempt(words("systemctl", "is-active", *units)).stdout.split()
    return [unit for unit, state in zip(units, states, strict=False) if state == "active"]


def are_ours(host: Host, name: str) -> bool:
    return host.succeeds(words("test", "-e", _stamp_path(name)))


def were_started(host: Host, name: str) -> bool:
    """In full, as they are configured now. They may have stopped since."""
    return bool(host.read(_stamp_path(name)))


def refuse_strangers(host: Host, services: Services) -> None:
    if not are_ours(host, services.name) and (running := _active(host, services.units)):
        raise InputError(
            f"{host.name}: {running[0]} runs here, and vcpe would replace its configuration. To measure a cloud "
            f"that exists, set lab_cloud. If nothing needs it: systemctl disable --now {' '.join(running)}"
        )


def differing_files(host: Host, services: Services, secrets: Secrets) -> list[File]:
    sums = host.attempt(words("sha256sum", "--", *(file.path for file in services.files))).stdout.splitlines()
    return [file for file in services.files if f"{_digest(secrets.fill(file.content))}  {file.path}" not in sums]


def are_ready(host: Host, services: Services, secrets: Secrets) -> bool:
    stamped = host.read(_stamp_path(services.name)) == _fingerprint(services, secrets)
    return stamped and len(_active(host, services.units)) == len(services.units)


def configure(host: Host, services: Services, files: Sequence[File], secrets: Secrets) -> None:
    """Leaves the services stopped."""
    host.write(_stamp_path(services.name), "")
    host.output(words("systemctl", "stop", *services.units), f"stop the services of the {services.name}", 300)
    for file in files:
        partial = words(f"{file.path}.partial")
        access = words("chown", file.owner) if file.owner else "chmod 644"
        script = [
            f"umask 022; {words('mkdir', '-p', PurePosixPath(file.path).parent)}",
            f"umask 077; rm -f {partial}; cat >{partial}",
            f"{access} {partial}; mv {partial} {words(file.path)}",
        ]
        host.output("\n".join(script), f"write {file.path}", stdin=secrets.fill(file.content))
    host.output("systemctl daemon-reload", "reload systemd")


def start(host: Host, units: Sequence[str], secrets: Secrets) -> None:
    enable = words("env", "SYSTEMCTL_SKIP_SYSV=1", "systemctl", "--quiet", "enable", *units)
    result = host.attempt(f"{enable}\n{words('systemctl', 'start', *units)}", 600)
    if result.code != 0:
        raise host.error(f"cannot start its services: {result.stderr.strip()}{log_tails(host, units, secrets)}")


def log_tails(host: Host, units: Sequence[str], secrets: Secrets) -> str:
    """Of those that do not run, or else of all. Debian's OpenStack logs to files named for the unit."""
    lines = []
    for unit in sorted(set(units) - set(_active(host, units))) or units:
        journal = words("journalctl", "--quiet", "--output=cat", f"--lines={_LOG_LINES}", f"--unit={unit}")
        own_log = words(f"/var/log/{unit.partition('-')[0]}/{unit}.log")
        found = host.attempt(f"{{ {journal}; grep -sE 'ERROR|CRITICAL|Error' {own_log}; }} | tail -n {_LOG_LINES}")
        lines += [f"\n  The log of {unit} ends:", *(f"\n    {line[:300]}" for line in found.stdout.splitlines())]
    return secrets.hide("".join(lines))


def mark_ready(host: Host, services: Services, secrets: Secrets) -> None:
    host.write(_stamp_path(services.name), _fingerprint(services, secrets))
