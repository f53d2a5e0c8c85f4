"""The images, flavors, networks and servers of one profile and topology on one node."""

import re
from collections.abc import Mapping
from dataclasses import asdict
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
from vcpe.spec.functions import Firewall, Function
from vcpe.spec.host_vars import HostVars
from vcpe.spec.profiles import Knobs, Profile
from vcpe.spec.topology import Topology
from vcpe.vnfs.base import IMPLEMENTATIONS, Implementation
from vcpe.vnfs.stateful import denials

AGGREGATE_KEY = "vcpe_profile"
USER_DATA_BYTES = 65_535 // 4 * 3  # Nova limits its Base64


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
    router: str  # linux, dpdk, or the name of a user's image
    image: Image
    flavor: Flavor
    user_data: str


class ChainPlan(Model):
    profile: Profile
    topology: Topology
    aggregate: str | None  # None on a cloud that is not ours
    segments: tuple[Segment, ...]
    servers: tuple[Server, ...]

    def segment_index(self, server: Server, interface: addresses.Interface) -> int:
        return (server.tenant - 1) * (len(self.topology.functions) + 1) + interface.segment

    @property
    def images(self) -> list[Image]:
        return list({server.image.name: server.image for server in self.servers}.values())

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
        aggregate=aggregate,
        segments=tuple(plan_segments(node, topology)),
        servers=tuple(
            Server(
                **dict(router),
                router=_own_name(given) if given else knobs.router,
                image=_own_image(node, given) if given else _our_image(node, knobs.router, built_images),
                flavor=_flavor(machine, knobs, label, aggregate, index, topology.routers),
                user_data=user_data(node, function, router, knobs.router),
            )
            for index, (function, router) in enumerate(topology.placed)
            for given in [node.router.stands_at(function, router) and node.router.image]
        ),
    )


def _our_image(node: HostVars, kind: str, built_images: Mapping[str, str]) -> Image:
    built = built_images.get(kind, "")
    copy = Path(f"~/.cache/vcpe/images/{node.cloud_tag}-{kind}.img").expanduser()
    return Image(name=f"{node.cloud_tag}-{kind}-{PurePosixPath(built).parent.name}", built=built, file=str(copy))


def _own_name(given: str) -> str:
    """By this the audit tells it from ours."""
    return f"{name} image" if (name := Path(given).name) in IMPLEMENTATIONS else name


def _own_image(node: HostVars, given: str) -> Image:
    if not (path := Path(given).expanduser()).is_file():
        return Image(name=given)
    with path.open("rb") as file:
        disk_format = "qcow2" if file.read(4) == b"QFI\xfb" else "raw"
    version = fingerprint([str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns])
    return Image(name=f"{node.cloud_tag}-own-{version}", file=str(path.absolute()), disk_format=disk_format)


def user_data(node: HostVars, function: Function, router: addresses.Addressing, kind: Implementation) -> str:
    """Rendered here and not by Ansible, so that a mistake in it shows before anything is changed."""
    if not (node.router.template and node.router.stands_at(function, router)):
        return guests.user_data(function, router, kind)
    rules = denials(function.rules, router) if isinstance(function, Firewall) else []
    given = router.plain() | {"function": function.plain(), "denials": list(map(asdict, rules))}
    path = Path(node.router.template).expanduser()
    renderer = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    try:
        text = renderer.from_string(path.read_text("utf-8-sig")).render(router=given)
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"{node.name}: lab_router.template: {error}. Give the path of a UTF-8 file.") from None
    except (jinja2.TemplateError, TypeError, ValueError, ArithmeticError) as error:
        place = f"{path}:{error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else path
        fix = f"What a template gets is in {manual('own-router')}."
        raise InputError(f"{place}: {str(error).rstrip('.')}. {fix}") from None
    if (size := len(text.encode())) > USER_DATA_BYTES:
        raise InputError(
            f"{path}: gives {size:,} bytes for {router.name}, and Nova takes {USER_DATA_BYTES:,}. "
            "Shorten it, or have fewer rules."
        )
    return text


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
