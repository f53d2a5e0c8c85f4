"""Profiles: named sets of knobs. The shipped ones are data, in benchmarks/profiles.yml."""

import functools
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import yaml
from pydantic import ValidationError

from vcpe.model import Model
from vcpe.resources import resource
from vcpe.text import suggest


@dataclass(frozen=True)
class Knob:
    description: str
    boot: bool = False  # changing it takes a reboot
    cpu_plan: object = None  # the value, if any, at which it gives CPUs a job of their own
    local: bool = False  # a local lab can set it
    cloud: bool = False  # a tenant of an existing cloud can set it


class Knobs(Model):
    """Every default means "not tuned", so a stored run that predates a knob still reads true."""

    datapath: Annotated[
        Literal["kernel", "userspace", "dpdk"], Knob("Open vSwitch's datapath.", cpu_plan="dpdk", local=True)
    ] = "kernel"
    router: Annotated[Literal["linux", "dpdk"], Knob("What each VNF is built on.", local=True, cloud=True)] = "linux"
    pinning: Annotated[bool, Knob("Threads stay on planned CPUs.", cpu_plan=True, local=True, cloud=True)] = False
    hugepages: Annotated[bool, Knob("DPDK and guests use hugepages.", boot=True, cpu_plan=True, local=True)] = False
    realtime_kernel: Annotated[bool, Knob("The node runs PREEMPT_RT.", boot=True)] = False
    isolation: Annotated[bool, Knob("Forwarding CPUs are isolated and tickless.", boot=True, cpu_plan=True)] = False
    irq_affinity: Annotated[bool, Knob("Interrupts stay off the forwarding CPUs.", boot=True, cpu_plan=True)] = False
    iommu: Annotated[bool, Knob("The IOMMU is on, in pass-through mode.", boot=True)] = False
    polling_idle: Annotated[bool, Knob("An idle CPU polls, and enters no C-state.", boot=True)] = False
    fixed_frequency: Annotated[bool, Knob("The CPUs keep their highest P-state.")] = False
    tsc_clock: Annotated[bool, Knob("The TSC is the clock source, with no watchdog.", boot=True)] = False
    mitigations_off: Annotated[bool, Knob("The kernel's defences against CPU flaws are off.", boot=True)] = False
    security_modules_off: Annotated[bool, Knob("AppArmor and SELinux are off.", boot=True)] = False

    @property
    def need_cpu_plan(self) -> bool:
        """Knobs that give no CPU a job of its own run on a server of any size."""
        return any(value == KNOBS[name].cpu_plan for name, value in self.tuned.items())

    @property
    def tuned(self) -> dict[str, object]:
        """Those that differ from their default."""
        return self.model_dump(exclude_defaults=True)


KNOBS: dict[str, Knob] = {name: field.metadata[0] for name, field in Knobs.model_fields.items()}
BOOT_KNOBS = tuple(name for name, knob in KNOBS.items() if knob.boot)


class Profile(Model):
    name: str
    base: str  # the shipped profile that it derives from
    knobs: Knobs
    as_found: bool = False
    varies: str | None = None  # the reference, for an A/A control and for an ablation's profile; they run on its node
    without: str | None = None  # the knob that an ablation took away

    @property
    def is_control(self) -> bool:
        return bool(self.varies) and not self.without

    @property
    def boot(self) -> tuple[bool, ...]:
        """A server reboots between two profiles that differ in this."""
        return tuple(getattr(self.knobs, knob) for knob in BOOT_KNOBS)

    def derive(self, name: str, changes: dict[str, Any]) -> "Profile":
        if self.as_found and changes:
            raise ValueError(f'"{name}" is based on as-found, which sets no knob. Base it on baseline or tuned.')
        return self.model_copy(update={"name": name, "knobs": Knobs(**dict(self.knobs) | changes)})


@functools.cache
def shipped_profiles() -> dict[str, Profile]:
    definitions = yaml.safe_load(resource("benchmarks/profiles.yml").read_bytes())
    return {
        name: Profile(name=name, base=name, knobs=Knobs(**keys), as_found=keys.get("as_found", False))
        for name, keys in definitions.items()
    }


def shipped_profile(name: str) -> Profile:
    profiles = shipped_profiles()
    if name.lower() not in profiles:
        raise ValueError(f'"{name}" is no profile. {suggest(name.lower(), profiles)}')
    return profiles[name.lower()]


def inventory_profile(given: object) -> Profile:
    """A shipped name, or a mapping with a base and the knobs that differ."""
    if not isinstance(given, dict):
        return shipped_profile(str(given))
    changes = dict(given)
    if "base" not in changes:
        raise ValueError(f'has no base. Add "base:" with one of: {", ".join(shipped_profiles())}.')
    base = shipped_profile(str(changes.pop("base")))
    name = str(changes.pop("name", base.name))
    for knob in changes.keys() - Knobs.model_fields.keys():
        raise ValueError(f'"{knob}" is no knob. {suggest(knob, Knobs.model_fields)}')
    try:
        return base.derive(name, changes)
    except ValidationError as error:
        problem = error.errors()[0]
        raise ValueError(f'{problem["loc"][0]} cannot be "{problem["input"]}". {problem["msg"]}.') from None
