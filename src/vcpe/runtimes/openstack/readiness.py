"""Whether a controller's APIs and a compute node's agents serve."""

import contextlib
from typing import Any

from vcpe.runtimes.openstack.api import FAILURES, Cloud
from vcpe.runtimes.openstack.catalog import SERVICES

START_TIMEOUT_S = 300


def await_apis(cloud: Cloud) -> None:
    paths = {"image": "/images", "placement": "/resource_providers", "compute": "/flavors", "network": "/networks"}
    for kind, path in paths.items():

        def answers(kind: str = kind, path: str = path) -> bool:
            with contextlib.suppress(*FAILURES):
                return bool(getattr(cloud.sdk, kind).get(path).ok)
            return False

        cloud.wait(answers, START_TIMEOUT_S, f"the API of {SERVICES[kind]}")


def switch_agent(cloud: Cloud) -> Any:
    return next(cloud.sdk.network.agents(host=cloud.node.cloud_host, binary="neutron-openvswitch-agent"), None)


def compute_service(cloud: Cloud, host: str) -> Any:
    """Nova lists a node only once it has mapped it to a cell."""
    services = cloud.sdk.compute.services(binary="nova-compute")
    return next((service for service in services if service.host == host), None)


def hypervisor(cloud: Cloud) -> Any:
    every = cloud.sdk.compute.hypervisors(details=True)
    return next((each for each in every if each.service_details["host"] == cloud.node.cloud_host), None)


def await_node(cloud: Cloud) -> None:
    """Until both agents have reported anew. Before that, the controller knows only the node as it was."""

    def beats() -> tuple[str | None, str | None]:
        service, agent = compute_service(cloud, cloud.node.cloud_host), switch_agent(cloud)
        return service and service.updated_at, agent and agent.last_heartbeat_at

    with cloud.doing("ask the controller about this node"):
        earlier = beats()
        cloud.wait(lambda: beats()[0] not in (None, earlier[0]), START_TIMEOUT_S, "nova-compute to report")
        cloud.wait(lambda: beats()[1] not in (None, earlier[1]), START_TIMEOUT_S, "Neutron's agent to report")
        cloud.wait(lambda: hypervisor(cloud) is not None, START_TIMEOUT_S, "Nova to discover this node")
