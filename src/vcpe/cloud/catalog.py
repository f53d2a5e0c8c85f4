"""What our controller's Keystone must hold, and when a controller or a compute node is ready."""

import contextlib
from typing import Any

from vcpe.cloud.access import REGION, api_url
from vcpe.cloud.api import FAILURES, Cloud
from vcpe.cloud.secrets import Secrets

_SERVICES = {"image": "glance", "placement": "placement", "compute": "nova", "network": "neutron"}
START_TIMEOUT_S = 300


def register(cloud: Cloud, secrets: Secrets) -> None:
    identity, controller = cloud.sdk.identity, cloud.node.controller
    assert controller
    with cloud.doing("fill Keystone's catalog"):
        project = identity.find_project("service") or identity.create_project(name="service", domain_id="default")
        roles = [role for role in identity.roles() if role.name in ("admin", "service")]
        for kind, name in _SERVICES.items():
            password = secrets.passwords[name]
            if user := identity.find_user(name):
                identity.update_user(user, password=password)
            else:
                user = identity.create_user(name=name, password=password, domain_id="default")
            for role in roles:
                identity.assign_project_role_to_user(project, user, role)
            service = identity.find_service(name) or identity.create_service(name=name, type=kind)
            for endpoint in identity.endpoints(service_id=service.id):
                identity.delete_endpoint(endpoint)
            for interface, address in (("internal", controller.address), ("public", controller.public_address)):
                url = api_url(address, kind)
                identity.create_endpoint(service_id=service.id, interface=interface, url=url, region_id=REGION)


def await_apis(cloud: Cloud) -> None:
    paths = {"image": "/images", "placement": "/resource_providers", "compute": "/flavors", "network": "/networks"}
    for kind, path in paths.items():

        def answers(kind: str = kind, path: str = path) -> bool:
            with contextlib.suppress(*FAILURES):
                return bool(getattr(cloud.sdk, kind).get(path).ok)
            return False

        cloud.wait(answers, START_TIMEOUT_S, f"the API of {_SERVICES[kind]}")


def switch_agent(cloud: Cloud) -> Any:
    return next(cloud.sdk.network.agents(host=cloud.node.cloud_host, binary="neutron-openvswitch-agent"), None)


def compute_service(cloud: Cloud) -> Any:
    """Nova lists a node only once it has mapped it to a cell."""
    services = cloud.sdk.compute.services(binary="nova-compute")
    return next((service for service in services if service.host == cloud.node.cloud_host), None)


def await_node(cloud: Cloud) -> None:
    """Until both agents have reported anew. Before that, the controller knows only the node as it was."""

    def beats() -> tuple[str | None, str | None]:
        service, agent = compute_service(cloud), switch_agent(cloud)
        return service and service.updated_at, agent and agent.last_heartbeat_at

    with cloud.doing("ask the controller about this node"):
        earlier = beats()
        cloud.wait(lambda: beats()[0] not in (None, earlier[0]), START_TIMEOUT_S, "nova-compute to report")
        cloud.wait(lambda: beats()[1] not in (None, earlier[1]), START_TIMEOUT_S, "Neutron's agent to report")
        host = cloud.node.cloud_host
        cloud.wait(
            lambda: any(each.service_details["host"] == host for each in cloud.sdk.compute.hypervisors(details=True)),
            START_TIMEOUT_S,
            "Nova to discover this node",
        )
