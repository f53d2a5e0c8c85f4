"""What a run was made with, as text by name, and what differs between two runs."""

import hashlib
import itertools
from collections.abc import Iterator

from vcpe.model import Model
from vcpe.records.audit import BOOT_PARAMETERS, Audit
from vcpe.records.boot_parameters import boot_parameters_text, split_words
from vcpe.records.run import Environment
from vcpe.spec.campaign import Campaign, Direction, Load
from vcpe.spec.dimensions import DIMENSIONS
from vcpe.spec.profiles import Profile
from vcpe.spec.topology import short_name
from vcpe.spec.units import Frame
from vcpe.store.folder import Run
from vcpe.text import counted

_HARDWARE = ("machine", "board", "memory modules", "model", "speed", "NUMA node", "PCIe")
_VERSIONS = ("firmware", "microcode")


class Difference(Model):
    kind: str  # a field of Environment
    name: str
    before: str | None
    after: str | None


def traffic_text(campaign: Campaign, direction: Direction) -> str:
    if campaign.wan:
        return "the WAN's flows"
    if not campaign.streams:
        loads = dict.fromkeys(getattr(it, direction) for it in campaign.swept or [campaign])
        return " or ".join(_load_text(campaign, load) for load in loads)
    going = (it for it in campaign.streams if direction in it.directions)
    return (
        "; ".join(f"{it.name}: {' or '.join(_load_text(campaign, load) for load in it.loads)}" for it in going)
        or "none"
    )


def _load_text(campaign: Campaign, load: Load) -> str:
    rate = load.rate or ("a share of the NDR" if campaign.search else "as captured")
    own_frame = f", frame {_frame_text(load.frame)}" if load.frame else ""
    spacing = ", Poisson spacing" * (load.spacing == "poisson")
    return f"{rate}, {counted(load.flows, 'flow')}, DSCP {load.dscp}{own_frame}{spacing}{', IPv6' * (load.ip == 6)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _frame_text(frame: Frame) -> str:
    return f"{frame.name} ({_digest(frame.replay)})" if frame.offsets_ns else frame.name


def _knobs_text(profile: Profile) -> str:
    words = [name if value is True else f"{name} {value}" for name, value in profile.knobs.tuned.items()]
    return "as found" if profile.as_found else ", ".join(words) or "no knob"


def _dimensions(campaign: Campaign) -> Iterator[tuple[str, str]]:
    for field, dimension in DIMENSIONS.items():
        names = list(map(dimension.name, campaign.levels[field]))
        if names and (dimension.is_told_when_off or campaign.levels[field] != (dimension.off,)):
            yield dimension.key, ", ".join(names if dimension.is_setting else sorted(names))


def _campaign(campaign: Campaign) -> dict[str, str]:
    """What bears on the figures. A name, a gate, a seed or more rounds do not make another campaign."""
    search, wan = campaign.search, campaign.wan and campaign.wan.model_dump_json(include={"network", "scenarios"})
    return {
        **{f"profile {profile.name}": _knobs_text(profile) for profile in campaign.profiles if not profile.is_control},
        "topologies": ", ".join(sorted(topology.name for topology in campaign.topologies)),
        **{
            f"topology {topology.name}": str(topology)
            for topology in campaign.topologies
            if not (wan or short_name(topology.name))
        },
        "frames": ", ".join(sorted(map(_frame_text, campaign.frames))),
        "neighbours": "none",  # as stored runs have it; any other dimension is left out where it is not used
        "upstream": traffic_text(campaign, "upstream"),
        "downstream": traffic_text(campaign, "downstream"),
        "trial": f"{campaign.warmup_s:g} s of warm-up, {campaign.duration_s:g} s measured",
        **dict(_dimensions(campaign)),
        **({"search": f"up to {search.max}, loads {search.loads}"} if search else {}),
        **({"WAN": _digest(wan)} if wan else {}),
    }


def _host_facts(audit: Audit, who: str) -> Iterator[tuple[str, str, str]]:
    """By profile and not by host, since one server may boot two kernels."""
    yield "hardware", f"{who}: host", audit.node
    if audit.host.known:
        yield "hardware", f"{who}: CPUs", f"{len(audit.host.cpus)} × {audit.host.cpu_model}"
        # Whole gigabytes: a new kernel keeps a little more or less for itself.
        yield "hardware", f"{who}: memory", f"{sum(audit.host.memory_mb.values()) / 1024:.0f} GB"
        yield "versions", f"{who}: kernel", audit.host.kernel
        yield "versions", f"{who}: distribution", audit.host.distribution
    for name, value in audit.versions.items():
        yield "versions", f"{who}: {name}", value
    for name, value in audit.shown_platform.items():
        if name not in ("processor", "memory", "system"):
            kind = "hardware" if name.endswith(_HARDWARE) else "versions" if name.endswith(_VERSIONS) else "settings"
            yield kind, f"{who}: {name}", value
    for knob in audit.knobs:
        yield "settings", f"{who}: {knob.name}", knob.found.partition(" (")[0]


def describe_environment(run: Run) -> Environment:
    found: dict[str, dict[str, dict[str, None]]] = {"hardware": {}, "versions": {}, "settings": {}}
    controls = {profile.name for profile in run.record.campaign.profiles if profile.is_control}
    for trial in (trial for trial in run.trials if trial.profile not in controls):
        audit = trial.audit
        runtime = f"{audit.runtime}{', emulated' * audit.emulated}"
        facts = [("hardware", f"{trial.profile}: routers run in", runtime), *_host_facts(audit, trial.profile)]
        facts += [("hardware", "tester: back end", trial.backend)]
        for kind, name, value in [*facts, *(_host_facts(audit.tester, "tester") if audit.tester else ())]:
            found[kind].setdefault(name, {})[value] = None
    joined = {kind: {name: " / ".join(sorted(it[name])) for name in sorted(it)} for kind, it in found.items()}
    joined["versions"] |= run.record.versions
    return Environment(campaign=_campaign(run.record.campaign), **joined)


def _shown_boots(text: str) -> str:
    """Of one boot, or of several with a slash between them."""
    boots = (" ".join(words) for is_slash, words in itertools.groupby(split_words(text), "/".__eq__) if not is_slash)
    return " / ".join(sorted(set(map(boot_parameters_text, boots))))


def _shown(stored: Environment) -> Environment:
    """A stored summary, or a run's copy of the accepted one, may hold whole kernel command lines."""
    boots = {name: _shown_boots(it) for name, it in stored.settings.items() if name.endswith(f": {BOOT_PARAMETERS}")}
    return stored.model_copy(update={"settings": stored.settings | boots})


def differences(before: Environment, after: Environment) -> list[Difference]:
    """A profile that only one of the runs has is one difference, and not one for each of its facts."""
    found = []
    for (kind, old), (_, new) in zip(_shown(before), _shown(after), strict=True):
        shared = {name.rpartition(": ")[0] for name in old} & {name.rpartition(": ")[0] for name in new}
        found += [
            Difference(kind=kind, name=name, before=old.get(name), after=new.get(name))
            for name in old | new
            if old.get(name) != new.get(name) and (kind == "campaign" or name.rpartition(": ")[0] in shared)
        ]
    return found
