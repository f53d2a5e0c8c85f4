"""Finding what a plan takes from a cloud as it is, and refusing what cannot work there. It only reads."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

from openstack.exceptions import ForbiddenException, NotFoundException

from vcpe.errors import InputError
from vcpe.runtimes.openstack import readiness
from vcpe.runtimes.openstack.api import Cloud
from vcpe.runtimes.openstack.chain_plan import ChainPlan
from vcpe.runtimes.openstack.refusals import NEEDS_HUGEPAGES
from vcpe.text import listed, suggest

_SMALL_PAGES = (None, "small", "any", "4", "4KB")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def _one(cloud: Cloud, what: str, wanted: str, known: list[Any], is_usable: Callable[[Any], bool]) -> Any:
    """An id means any of `known`, which for an admin has every project's. A name means a usable one."""
    found = [each for each in known if each.id == wanted or (each.name == wanted and is_usable(each))]
    if len(found) == 1:
        return found[0]
    place = cloud.node.name
    if found:
        ids = listed(sorted(each.id for each in found))
        raise InputError(f'{place}: "{wanted}" could be any of the {what}s {ids}. Give the id of one.')
    if others := [each.id for each in known if each.name == wanted]:
        raise InputError(
            f'{place}: no {what} "{wanted}" belongs to this project or is shared with it. '
            f"To use another project's, give its id: {', '.join(sorted(others))}."
        )
    names = sorted({each.name for each in known if each.name and is_usable(each)})
    fix = suggest(wanted, names[:50]) if names else "It shows this project none."
    raise InputError(f'{place}: the cloud has no {what} "{wanted}". {fix}')


def all_flavors(cloud: Cloud) -> list[Any]:
    with cloud.doing("list the flavors"):
        return list(cloud.sdk.compute.flavors(is_public="None"))


def flavor(cloud: Cloud, wanted: str) -> Any:
    with cloud.doing("list the flavors"):
        # To the public ones, Nova adds the private ones that the project has been given.
        usable = {each.id for each in cloud.sdk.compute.flavors(is_public=True)}
    return _one(cloud, "flavor", wanted, all_flavors(cloud), lambda each: each.id in usable)


def image(cloud: Cloud, wanted: str) -> Any:
    """Any project may offer an image to this one, or to the community, so neither gives it a claim to a name."""
    glance = cloud.sdk.image

    def is_usable(each: Any) -> bool:
        if each.owner_id == cloud.project_id or each.visibility == "public":
            return True
        # Only for the name that is wanted, since each takes a request.
        if each.visibility == "shared" and each.name == wanted:
            with contextlib.suppress(NotFoundException):
                return bool(glance.get_member(cloud.project_id, each).status == "accepted")
        return False

    with cloud.doing("list the images"):
        # The list leaves out hidden images, and those that others have only offered.
        if _UUID.fullmatch(wanted):
            with contextlib.suppress(NotFoundException):
                return glance.get_image(wanted)
        known = list(glance.images())
        if "/" in wanted and not any(each.name == wanted for each in known):
            raise InputError(f"{cloud.node.name}: lab_router.image: no such file: {wanted}. Check the path.")
        return _one(cloud, "image", wanted, known, is_usable)


def network(cloud: Cloud, wanted: str) -> Any:
    with cloud.doing("list the networks"):
        known = list(cloud.sdk.network.networks())
    # Neutron says "shared" of what is shared with the project that asks.
    found = _one(cloud, "network", wanted, known, lambda each: each.project_id == cloud.project_id or each.is_shared)
    if not found.subnet_ids:
        raise InputError(f'{cloud.node.name}: the network "{wanted}" has no subnet, and Nova needs one. Add any.')
    return found


def checks(cloud: Cloud, plan: ChainPlan) -> Iterator[tuple[str, Callable[[], object]]]:
    """Each with its subject."""
    yield "host", lambda: _check_host(cloud)
    for name in (it.name for it in plan.images if it.file is None):
        yield "image", functools.partial(image, cloud, name)
    for name in dict.fromkeys(segment.existing for segment in plan.segments if segment.existing):
        yield "network", functools.partial(network, cloud, name)
    yield "flavor", lambda: _check_flavors(cloud, plan)


def check_plan(cloud: Cloud, plan: ChainPlan) -> None:
    for _, check in checks(cloud, plan):
        check()


def _check_flavors(cloud: Cloud, plan: ChainPlan) -> None:
    if cloud.node.router.flavor:
        flavor(cloud, cloud.node.router.flavor)
    elif not cloud.is_admin:
        raise InputError(
            f"{cloud.node.name}: only an admin can use a private flavor of its own making. "
            "Set lab_router.flavor to one that the cloud offers."
        )
    if _binds_vhost_user(cloud):
        require_hugepages(cloud, plan)


def _check_host(cloud: Cloud) -> None:
    name, host = cloud.node.name, cloud.node.cloud_host
    with cloud.doing("list Nova's compute nodes"):
        service = readiness.compute_service(cloud, host)
        if service is None:
            hosts = sorted(each.host for each in cloud.sdk.compute.services(binary="nova-compute"))
            raise InputError(f'{name}: Nova has no host "{host}". Set lab_cloud_host. {suggest(host, hosts[:50])}')
    if (service.status, service.state) != ("enabled", "up"):
        raise cloud.error(f"nova-compute on {host} is {service.status} and {service.state}. Bring it back first.")


def _binds_vhost_user(cloud: Cloud) -> bool:
    """By the rule of Neutron's own driver, if this user may see its agents."""
    agent = None
    with cloud.doing("list Neutron's agents"), contextlib.suppress(ForbiddenException):
        agent = readiness.switch_agent(cloud)
    settings = agent.configuration if agent else {}
    port_types = settings.get("ovs_capabilities", {}).get("iface_types", [])
    return settings.get("datapath_type") == "netdev" and any("vhostuser" in kind for kind in port_types)


def require_hugepages(cloud: Cloud, plan: ChainPlan) -> None:
    for planned in plan.flavors:
        specs = planned.extra_specs if planned.size else flavor(cloud, planned.name).extra_specs
        if specs.get("hw:mem_page_size") not in _SMALL_PAGES:
            continue
        subject = f'the profile "{plan.profile.name}"' if planned.size else f'the flavor "{planned.name}"'
        fix = "Turn hugepages on in it" if planned.size else "Choose one with hw:mem_page_size=large"
        raise InputError(
            f"{cloud.node.name}: {subject} asks for no hugepages, but this node's ports are vhost-user, and "
            f"{NEEDS_HUGEPAGES}. {fix}."
        )
