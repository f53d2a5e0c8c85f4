"""Profiles: named sets of knobs. The shipped ones are data, in benchmarks/profiles.yml."""

import functools
from typing import Any, Literal

import yaml
from pydantic import ValidationError

from vcpe.model import Model
from vcpe.resources import resource
from vcpe.text import suggest


class Knobs(Model):
    """Every default means "not tuned", so a stored run that predates a knob still reads true."""

    datapath: Literal["kernel", "userspace", "dpdk"] = "kernel"
    router: Literal["linux", "dpdk"] = "linux"
    pinning: bool = False
    hugepages: bool = False
    realtime_kernel: bool = False
    isolation: bool = False
    irq_affinity: bool = False
    iommu: bool = False
    polling_idle: bool = False
    fixed_frequency: bool = False
    tsc_clock: bool = False
    mitigations_off: bool = False
    security_modules_off: bool = False

    @property
    def need_cpu_plan(self) -> bool:
        """Knobs that give no CPU a job of its own run on a server of any size."""
        return self.pinning or self.isolation or self.irq_affinity or self.hugepages or self.datapath == "dpdk"

    @property
    def tuned(self) -> dict[str, object]:
        """Those that differ from their default."""
        return self.model_dump(exclude_defaults=True)


DATAPATH_KNOBS = ("datapath", "router", "pinning", "hugepages")  # all that a local lab sets
BOOT_KNOBS = (
    *("realtime_kernel", "isolation", "irq_affinity", "hugepages", "iommu"),
    *("polling_idle", "tsc_clock", "mitigations_off", "security_modules_off"),
)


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
