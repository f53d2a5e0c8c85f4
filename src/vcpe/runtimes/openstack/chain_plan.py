"""The images, flavors, networks and servers of one profile and topology on one node."""

import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

import jinja2

from vcpe import addresses
from vcpe.cpus import plan as cpu_plan
from vcpe.errors import InputError
from vcpe.model import Model, fingerprint
from vcpe.node.machine import Machine
from vcpe.resources import manual
from vcpe.runtimes import guests
from vcpe.runtimes.guests import LOCAL_GUEST_MB
from vcpe.runtimes.openstack.networks import Segment, plan_segments
from vcpe.runtimes.openstack.node_plan import nova_cpus
from vcpe.spec.cloud_vars import Size
from vcpe.spec.functions import Function
from vcpe.spec.host_vars import HostVars
from vcpe.spec.profiles import Knobs, Profile
from vcpe.spec.topology import Topology
from vcpe.vnfs.table import VNFS

AGGREGATE_KEY = "vcpe_profile"


class Image(Model):
    name: str
    built: str | None = None  # its path on the tester's host, for one of ours
    file: str | None = None  # on the control machine; None for one that Glance has
    disk_format: str = "raw"


class Flavor(Model):
    name: str
    size: Size | None = None  # None for one that exists
    extra_specs: dict[str, str] = {}


class Server(addresses.Addressing):
    flavor: Flavor
    user_data: str


class ChainPlan(Model):
    profile: Profile
    topology: Topology
    router: str  # linux, dpdk, or the name of a user's image
    image: Image
    aggregate: str | None  # None on a cloud that is not ours
    segments: tuple[Segment, ...]
    servers: tuple[Server, ...]

    @property
    def flavors(self) -> list[Flavor]:
        return list({server.flavor.name: server.flavor for server in self.servers}.values())


def plan_chain(machine: Machine, profile: Profile, topology: Topology, built_images: Mapping[str, str]) -> ChainPlan:
    node, knobs = machine.vars, profile.knobs
    label = f"{node.cloud_tag}-{re.sub('[^a-z0-9]+', '-', profile.name.lower())[:40]}"
    aggregate = None if node.cloud else label
    return ChainPlan(
        profile=profile,
        topology=topology,
        router=Path(node.router.image).name if node.router.image else knobs.router,
        image=_image(node, knobs.router, built_images),
        aggregate=aggregate,
        segments=tuple(plan_segments(node, topology.routers)),
        servers=tuple(
            Server(
                **dict(router),
                flavor=_flavor(machine, knobs, label, aggregate, index, topology.routers),
                user_data=user_data(node, topology.functions[index], router),
            )
            for index, router in enumerate(addresses.routers(topology.routers))
        ),
    )


def _image(node: HostVars, kind: str, built_images: Mapping[str, str]) -> Image:
    if not (given := node.router.image):
        built = built_images.get(kind, "")
        name = f"{kind}-{PurePosixPath(built).parent.name}"
        copy = Path(f"~/.cache/vcpe/images/{node.cloud_tag}-{kind}.img").expanduser()
        return Image(name=f"{node.cloud_tag}-{name}", built=built, file=str(copy))
    if not (path := Path(given).expanduser()).is_file():
        return Image(name=given)
    with path.open("rb") as file:
        disk_format = "qcow2" if file.read(4) == b"QFI\xfb" else "raw"
    version = fingerprint([str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns])
    return Image(name=f"{node.cloud_tag}-own-{version}", file=str(path.absolute()), disk_format=disk_format)


def user_data(node: HostVars, function: Function, router: addresses.Addressing) -> str:
    """Rendered here and not by Ansible, so that a mistake in it shows before anything is changed."""
    if not node.router.template:
        return VNFS[function.kind].config(function, router)
    path = Path(node.router.template).expanduser()
    renderer = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    try:
        return renderer.from_string(path.read_text("utf-8-sig")).render(router=router.plain())
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"{node.name}: lab_router.template: {error}. Give the path of a UTF-8 file.") from None
    except (jinja2.TemplateError, TypeError, ValueError, ArithmeticError) as error:
        place = f"{path}:{error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else path
        fix = f"What a template gets is in {manual('own-router')}."
        raise InputError(f"{place}: {str(error).rstrip('.')}. {fix}") from None


def vcpus_each(machine: Machine, knobs: Knobs, router_count: int) -> int:
    """Where two each are not to be had, one does both the polling and the rest."""
    if machine.vars.router.size:
        return machine.vars.router.size.vcpus
    if machine.vars.cloud:
        return guests.VCPUS
    # With a thread for each vCPU, QEMU's emulator now and then hangs a guest. Nova has no option for a single one.
    if machine.local and not machine.facts.kvm:
        return 1
    cpus = nova_cpus(machine, knobs)
    room = len(cpus.dedicated) // router_count if cpus.dedicated else len(cpus.shared)
    return guests.VCPUS if room >= guests.VCPUS else 1


def pinnable(machine: Machine, knobs: Knobs, router_count: int) -> int:
    """How many of the chain's routers get CPUs of their own."""
    if machine.vars.cloud or not machine.local:
        return router_count * knobs.pinning
    return min(router_count, len(nova_cpus(machine, knobs).dedicated) // vcpus_each(machine, knobs, router_count))


def _flavor(machine: Machine, knobs: Knobs, label: str, aggregate: str | None, index: int, count: int) -> Flavor:
    node = machine.vars
    if node.router.flavor:
        return Flavor(name=node.router.flavor)
    memory_mb = LOCAL_GUEST_MB if machine.local else cpu_plan.SERVER_VNF_MB
    size = node.router.size or Size(vcpus=vcpus_each(machine, knobs, count), ram_mb=memory_mb)
    specs = {f"aggregate_instance_extra_specs:{AGGREGATE_KEY}": aggregate} if aggregate else {}
    if knobs.hugepages:
        specs |= {"hw:mem_page_size": "large", "hw:numa_nodes": "1"}
    if index < pinnable(machine, knobs, count):
        specs |= {"hw:cpu_policy": "dedicated", "hw:emulator_threads_policy": "share", "hw:numa_nodes": "1"}
        # A real-time vCPU that polls would freeze a core that anything else needs.
        if knobs.isolation and size.vcpus > 1 and not (machine.local or node.cloud):
            specs |= {"hw:cpu_realtime": "yes", "hw:cpu_realtime_mask": "^0"}
    return Flavor(name=f"{label}-{fingerprint([size.plain(), specs])}", size=size, extra_specs=specs)
