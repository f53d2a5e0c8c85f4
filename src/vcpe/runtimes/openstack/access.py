"""Where a node's cloud and its credentials are. The credentials themselves never pass through Ansible."""

from pathlib import Path

from vcpe.spec.cloud_vars import Controller
from vcpe.spec.host_vars import HostVars

OWN_ENTRY = "vcpe"
REGION = "RegionOne"
API_PORTS = {"identity": 5000, "compute": 8774, "placement": 8778, "image": 9292, "network": 9696}


def secrets_folder(host_vars: HostVars) -> Path:
    """In full, because Ansible takes a relative path from the playbook's folder."""
    assert host_vars.controller
    return Path(host_vars.secrets_dir or f"~/.local/state/vcpe/{host_vars.controller.address}").expanduser().absolute()


def own_clouds_file(host_vars: HostVars) -> Path:
    return secrets_folder(host_vars) / "clouds.yaml"


def own_certificate_file(host_vars: HostVars) -> Path:
    return secrets_folder(host_vars) / "controller.crt"


def own_environment(host_vars: HostVars) -> dict[str, str]:
    assert host_vars.controller
    return {"OS_CLIENT_CONFIG_FILE": str(own_clouds_file(host_vars)), "no_proxy": no_proxy(host_vars.controller)}


def no_proxy(controller: Controller) -> str:
    """A user's proxy seldom reaches the management network. In lower case, this variable wins."""
    return ",".join(dict.fromkeys([controller.address, controller.public_address]))


def api_url(address: str, service: str) -> str:
    return f"https://{address}:{API_PORTS[service]}" + {"identity": "/v3", "compute": "/v2.1"}.get(service, "")
