"""Finding what a plan takes from a cloud as it is, and refusing what cannot work there. It only reads."""

from typing import Any

from vcpe.cloud import readiness
from vcpe.cloud.api import Cloud
from vcpe.cloud.chain_plan import ChainPlan, Flavor
from vcpe.cloud.refusals import NEEDS_HUGEPAGES
from vcpe.errors import InputError
from vcpe.text import suggest

_SMALL_PAGES = (None, "small", "any", "4", "4KB")


def _one(cloud: Cloud, what: str, wanted: str, known: list[Any]) -> Any:
    found = [each for each in known if wanted in (each.id, each.name)]
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f'{cloud.node.name}: {len(found)} {what}s are named "{wanted}". Give the id of one.')
    names = sorted({each.name for each in known if each.name})
    mend = suggest(wanted, names[:50]) if names else "It shows this project none."
    raise InputError(f'{cloud.node.name}: the cloud has no {what} "{wanted}". {mend}')


def all_flavors(cloud: Cloud) -> list[Any]:
    with cloud.doing("list the flavors"):
        return list(cloud.sdk.compute.flavors(is_public="None"))


def flavor(cloud: Cloud, name: str) -> Any:
    return _one(cloud, "flavor", name, all_flavors(cloud))


def image(cloud: Cloud, name: str) -> Any:
    with cloud.doing("list the images"):
        return _one(cloud, "image", name, list(cloud.sdk.image.images()))


def network(cloud: Cloud, name: str) -> Any:
    with cloud.doing("list the networks"):
        found = _one(cloud, "network", name, list(cloud.sdk.network.networks()))
    if not found.subnet_ids:
        raise InputError(f'{cloud.node.name}: the network "{name}" has no subnet, and Nova needs one. Add any.')
    return found


def check_plan(cloud: Cloud, plan: ChainPlan) -> None:
    _check_host(cloud)
    if plan.image.file is None:
        if "/" in plan.image.name:
            raise InputError(f"{cloud.node.name}: lab_router.image: no such file: {plan.image.name}. Check the path.")
        image(cloud, plan.image.name)
    for segment in plan.segments:
        if segment.existing:
            network(cloud, segment.existing)
    if _binds_vhost_user(cloud):
        for each in plan.flavors:
            _check_hugepages(cloud, plan, each)
    elif cloud.node.router.flavor:
        flavor(cloud, cloud.node.router.flavor)


def _check_host(cloud: Cloud) -> None:
    name, host = cloud.node.name, cloud.node.cloud_host
    with cloud.doing("list Nova's compute nodes"):
        service = readiness.compute_service(cloud)
        if service is None:
            hosts = sorted(each.host for each in cloud.sdk.compute.services(binary="nova-compute"))
            raise InputError(f'{name}: Nova has no host "{host}". Set lab_cloud_host. {suggest(host, hosts[:50])}')
    if (service.status, service.state) != ("enabled", "up"):
        raise cloud.error(f"nova-compute on {host} is {service.status} and {service.state}. Bring it back first.")


def _binds_vhost_user(cloud: Cloud) -> bool:
    """By the rule of Neutron's own driver."""
    with cloud.doing("list Neutron's agents"):
        agent = readiness.switch_agent(cloud)
    settings = agent.configuration if agent else {}
    port_types = settings.get("ovs_capabilities", {}).get("iface_types", [])
    return settings.get("datapath_type") == "netdev" and any("vhostuser" in kind for kind in port_types)


def _check_hugepages(cloud: Cloud, plan: ChainPlan, planned: Flavor) -> None:
    specs = planned.extra_specs if planned.size else flavor(cloud, planned.name).extra_specs
    if specs.get("hw:mem_page_size") in _SMALL_PAGES:
        subject = f'the profile "{plan.profile.name}"' if planned.size else f'the flavor "{planned.name}"'
        mend = "Turn hugepages on in it" if planned.size else "Choose one with hw:mem_page_size=large"
        raise InputError(
            f"{cloud.node.name}: {subject} asks for no hugepages, but this node's ports are vhost-user, and "
            f"{NEEDS_HUGEPAGES}. {mend}."
        )
