"""Our cloud's passwords. They stay in one file on the control machine, and templates only mark where they go."""

import functools
import os
import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from vcpe.errors import InputError
from vcpe.resources import manual
from vcpe.runtimes.openstack import access, tls
from vcpe.spec.cloud_vars import Controller
from vcpe.spec.host_vars import HostVars

SERVICE_USERS = ("glance", "placement", "nova", "neutron")
NAMES = ("admin", "rabbitmq", *SERVICE_USERS)
# These need no quoting in a URL, an INI file, JSON or a shell.
_PLAIN = re.compile(r"[A-Za-z0-9_.-]{16,64}")


@dataclass(frozen=True, repr=False)
class Secrets:
    passwords: dict[str, str]
    controller: Controller

    @functools.cached_property
    def certificate(self) -> str:
        return tls.certificate_pem(self.passwords, self.controller)

    def fill(self, text: str) -> str:
        known = self.passwords | {"tls_key": tls.key_pem(self.passwords), "certificate": self.certificate}
        return re.sub(r"<secret:(\w+)>", lambda match: known[match[1]], text)

    def hide(self, text: str) -> str:
        return re.sub("|".join(map(re.escape, self.passwords.values())), "(hidden)", text)


def _write_private(path: Path, text: str) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    with os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(text)
    partial.replace(path)


def _path(host_vars: HostVars) -> Path:
    return access.secrets_folder(host_vars) / "secrets.yml"


def are_at_hand(host_vars: HostVars) -> bool:
    return os.access(_path(host_vars), os.R_OK)


def require(host_vars: HostVars) -> None:
    """For a cloud that has been built."""
    assert host_vars.controller
    if not are_at_hand(host_vars):
        raise InputError(
            f"{host_vars.controller.name}: vcpe built a cloud here, but this user cannot read its passwords in "
            f"{_path(host_vars)}. Set lab_secrets_dir to the folder that has them, or run as the user who built it. "
            f"If they are lost, see {manual('openstack')}."
        )


def generate(controller: Controller) -> Secrets:
    return Secrets({name: secrets.token_hex(20) for name in NAMES}, controller)


def load(host_vars: HostVars, read_yaml: Callable[[Path], Any]) -> Secrets | None:
    assert host_vars.controller
    path = _path(host_vars)
    if not path.exists():
        return None
    if path.stat().st_mode & 0o077 and not path.read_bytes().startswith(b"$ANSIBLE_VAULT"):
        raise InputError(f"{path}: others may read these passwords. Run chmod 600 on it, or put it in Vault.")
    found = read_yaml(path)
    for name in NAMES:
        if not (isinstance(found, dict) and _PLAIN.fullmatch(str(found.get(name, "")))):
            raise InputError(f'{path}: "{name}" needs a password of 16 to 64 letters, digits, dots and dashes.')
    return Secrets({name: str(found[name]) for name in NAMES}, host_vars.controller)


def ensure(host_vars: HostVars, read_yaml: Callable[[Path], Any]) -> bool:
    """Generates the passwords once, and keeps what a client needs beside them. Returns whether it wrote."""
    assert host_vars.controller
    known = load(host_vars, read_yaml)
    if known is None:
        known = generate(host_vars.controller)
        _write_private(_path(host_vars), yaml.safe_dump(known.passwords))
    auth = {
        "auth_url": access.api_url(host_vars.controller.public_address, "identity"),
        **{"username": "admin", "password": known.passwords["admin"], "project_name": "admin"},
        **{"user_domain_id": "default", "project_domain_id": "default"},
    }
    certificate = access.own_certificate_file(host_vars)
    entry = {"auth": auth, "region_name": access.REGION, "cacert": str(certificate)}
    files = {
        certificate: known.certificate,
        access.own_clouds_file(host_vars): yaml.safe_dump({"clouds": {access.OWN_ENTRY: entry}}),
    }
    stale = [path for path, text in files.items() if not path.exists() or path.read_text() != text]
    for path in stale:
        _write_private(path, files[path])
    return bool(stale)
