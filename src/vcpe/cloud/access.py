"""Where a node's cloud and its credentials are. The credentials themselves never pass through Ansible."""

import os
from pathlib import Path

from vcpe.cloud.wishes import Controller
from vcpe.lab.declared import Declared
from vcpe.model import Model

OWN_ENTRY = "vcpe"
REGION = "RegionOne"
API_PORTS = {"identity": 5000, "compute": 8774, "placement": 8778, "image": 9292, "network": 9696}


class Access(Model):
    entry: str  # in clouds.yaml
    environment: dict[str, str] = {}


def secrets_folder(declared: Declared) -> Path:
    """In full, because Ansible takes a relative path from the playbook's folder."""
    assert declared.controller
    return Path(declared.secrets_dir or f"~/.local/state/vcpe/{declared.controller.address}").expanduser().absolute()


def own_clouds_file(declared: Declared) -> Path:
    return secrets_folder(declared) / "clouds.yaml"


def _files_found_from_here() -> dict[str, str]:
    """openstacksdk also looks in the current folder, but Ansible runs its modules in the playbook's."""
    found = {}
    for variable, stem in (("OS_CLIENT_CONFIG_FILE", "clouds"), ("OS_CLIENT_SECURE_FILE", "secure")):
        places = (os.environ.get(variable, ""), f"{stem}.yaml", f"{stem}.yml", f"{stem}.json")
        if place := next((place for place in places if os.access(place, os.R_OK)), None):
            found[variable] = str(Path(place).absolute())
    return found


def access_to(declared: Declared) -> Access:
    if declared.cloud:
        return Access(entry=declared.cloud, environment=_files_found_from_here())
    assert declared.controller
    environment = {"OS_CLIENT_CONFIG_FILE": str(own_clouds_file(declared)), "no_proxy": no_proxy(declared.controller)}
    return Access(entry=OWN_ENTRY, environment=environment)


def no_proxy(controller: Controller) -> str:
    """Our cloud speaks plain HTTP, so a proxy would see its passwords. In lower case, this variable wins."""
    return ",".join(dict.fromkeys([controller.address, controller.public_address]))


def api_url(address: str, service: str) -> str:
    return f"http://{address}:{API_PORTS[service]}" + {"identity": "/v3", "compute": "/v2.1"}.get(service, "")
