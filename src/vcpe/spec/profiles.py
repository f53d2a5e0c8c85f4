"""Profiles: named sets of knobs. The shipped ones are data, in benchmarks/profiles.yml."""

import functools
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args

import yaml
from pydantic import BeforeValidator, PlainSerializer

from vcpe.model import Model
from vcpe.resources import resource
from vcpe.spec import values
from vcpe.spec.levels import Level
from vcpe.spec.options import Form
from vcpe.spec.units import parse_microseconds
from vcpe.text import suggest

Datapath = Literal["kernel", "userspace", "dpdk", "afxdp"]
WITH_PMDS: tuple[Datapath, ...] = ("dpdk", "afxdp")
_IN_USERSPACE: tuple[Datapath, ...] = ("userspace", *WITH_PMDS)
NO_VCPE = "no vCPE"  # the one profile of a WAN that has none
_LONGEST_US = 10_000  # Open vSwitch sleeps no longer


def _whole_us(text: str) -> int:
    us = 0.0 if text.lower() in ("0", "off", "false") else round(parse_microseconds(text), 6)
    if not (us.is_integer() and us <= _LONGEST_US):
        raise ValueError(f'cannot be "{text}". Give whole microseconds, up to {_LONGEST_US // 1000} ms.')
    return int(us)


# Stored with its unit, so that a stored profile reads as a file writes it.
Microseconds = Annotated[
    int, BeforeValidator(lambda it: _whole_us(it) if isinstance(it, str) else it), PlainSerializer("{} us".format, str)
]


@dataclass(frozen=True)
class Knob:
    description: str
    boot: bool = False  # changing it takes a reboot
    cpu_plan: tuple[object, ...] = ()  # the values at which it gives CPUs a job of their own
    local: bool = False  # a local lab can set it
    cloud: bool = False  # a tenant of an existing cloud can set it
    datapaths: tuple[Datapath, ...] = ()  # of a knob of the switch: those that have it
    form: Form | None = None  # of one that is neither a word nor on or off
    unit: str = ""


def _of_switch(description: str, datapaths: tuple[Datapath, ...], form: Form | None = None, unit: str = "") -> Knob:
    return Knob(description, local=True, datapaths=datapaths, form=form, unit=unit)


_TIME = values.scalar(values.DELAY.schema, _whole_us)


class Knobs(Model):
    """Every default means "not tuned", so a stored run that predates a knob still reads true."""

    datapath: Annotated[
        Datapath,
        Knob(
            "Open vSwitch's datapath: kernel, userspace, dpdk, or afxdp, which is the userspace one with PMDs on "
            "AF_XDP sockets. Without the kernel's module, userspace stands in for kernel.",
            cpu_plan=WITH_PMDS,
            local=True,
        ),
    ] = "kernel"
    router: Annotated[
        Literal["linux", "dpdk"], Knob("What each VNF is built on: linux or dpdk.", local=True, cloud=True)
    ] = "linux"
    pinning: Annotated[
        bool,
        Knob(
            "The switch's forwarding threads, each DPDK VNF and each vCPU stay on a planned CPU.",
            cpu_plan=(True,),
            local=True,
            cloud=True,
        ),
    ] = False
    hugepages: Annotated[bool, Knob("DPDK and guests use hugepages.", boot=True, cpu_plan=(True,), local=True)] = False
    realtime_kernel: Annotated[bool, Knob("The node runs PREEMPT_RT.", boot=True)] = False
    isolation: Annotated[bool, Knob("Forwarding CPUs are isolated and tickless.", boot=True, cpu_plan=(True,))] = False
    irq_affinity: Annotated[bool, Knob("Interrupts stay off the forwarding CPUs.", boot=True, cpu_plan=(True,))] = False
    iommu: Annotated[bool, Knob("The IOMMU is on, in pass-through mode.", boot=True)] = False
    polling_idle: Annotated[bool, Knob("An idle CPU polls, and enters no C-state.", boot=True)] = False
    fixed_frequency: Annotated[bool, Knob("The CPUs keep their highest P-state.")] = False
    tsc_clock: Annotated[bool, Knob("The TSC is the clock source, with no watchdog.", boot=True)] = False
    mitigations_off: Annotated[bool, Knob("The kernel's defences against CPU flaws are off.", boot=True)] = False
    security_modules_off: Annotated[bool, Knob("AppArmor and SELinux are off.", boot=True)] = False
    pmd_count: Annotated[
        int | None,
        _of_switch(
            "The number of PMD threads. Default: one on each planned CPU, or 1 in a local lab.",
            WITH_PMDS,
            values.integer(1, 64),
        ),
    ] = None
    pmd_sleep: Annotated[
        Microseconds, _of_switch("The longest sleep of an idle PMD, up to 10 ms.", WITH_PMDS, _TIME, "µs")
    ] = 0
    tx_flush: Annotated[
        Microseconds,
        _of_switch(
            "How long a frame may wait for a batch to send. A PMD that goes to sleep sends at once.",
            WITH_PMDS,
            _TIME,
            "µs",
        ),
    ] = 0
    queue_count: Annotated[
        int, _of_switch("The receive queues of each port that is not vhost-user.", ("dpdk",), values.integer(1, 16))
    ] = 1
    queue_size: Annotated[
        int | None,
        _of_switch(
            "The frames in each of those queues: a power of two. Default: 2,048 on a card, 512 on a veth.",
            ("dpdk",),
            values.power_of_two(64, 4096),
        ),
    ] = None
    emc: Annotated[bool, _of_switch("The exact-match flow cache is on.", _IN_USERSPACE)] = True
    smc: Annotated[bool, _of_switch("The signature-match flow cache is on.", _IN_USERSPACE)] = False

    @property
    def has_pmds(self) -> bool:
        return self.datapath in WITH_PMDS

    def but(self, changes: dict[str, Any]) -> "Knobs":
        """A datapath drops the switch's knobs that it lacks."""
        given = dict(self) | changes
        return Knobs(**{name: it for name, it in given.items() if given["datapath"] in datapaths_of(name)})

    @property
    def need_cpu_plan(self) -> bool:
        """Knobs that give no CPU a job of its own run on a server of any size."""
        return any(value in KNOBS[name].cpu_plan for name, value in self.tuned.items())

    @property
    def tuned(self) -> dict[str, object]:
        """Those that differ from their default."""
        return self.model_dump(exclude_defaults=True)


KNOBS: dict[str, Knob] = {name: field.metadata[-1] for name, field in Knobs.model_fields.items()}
BOOT_KNOBS = tuple(name for name, knob in KNOBS.items() if knob.boot)
SWITCH_KNOBS = tuple(name for name, knob in KNOBS.items() if knob.datapaths)


def datapaths_of(knob: str) -> tuple[Datapath, ...]:
    return KNOBS[knob].datapaths or get_args(Datapath)


def form_of(knob: str) -> Form:
    words = get_args(Knobs.model_fields[knob].annotation)
    return KNOBS[knob].form or (values.words(*words) if words else values.BOOLEAN)


class Profile(Model):
    name: str
    base: str  # the shipped profile that it derives from
    knobs: Knobs
    as_found: bool = False
    varies: str | None = None  # the reference, for an A/A control and for an ablation's profile; they run on its node
    without: str | None = None  # the knob that an ablation took away
    family: str | None = None  # the name that the file gives to a sweep's profiles
    swept: tuple[Level, ...] = ()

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
        return self.model_copy(update={"name": name, "knobs": self.knobs.but(changes), "family": None, "swept": ()})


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
