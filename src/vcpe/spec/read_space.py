"""Reading a campaign's `tune`. docs/tune.md describes the keys."""

import math
from collections.abc import Sequence

from vcpe.spec import traffic, values
from vcpe.spec.campaign import Campaign, Load
from vcpe.spec.document import Node
from vcpe.spec.options import Form, Option, Section, any_of, section
from vcpe.spec.read_profiles import KNOB_OPTIONS, read_lists
from vcpe.spec.space import Ladder, Space
from vcpe.spec.topology import TENANTS_MAX
from vcpe.spec.units import Rate

_ONLY_WITH = {"max": ("tenants", "rate"), "stream": ("rate",), "width": ("rate",)}


def read_space(node: Node, campaign: Campaign) -> Space:
    keys: Section = _SPACE.read(node, {})
    base = campaign.profiles[0]
    if base.swept:
        raise node.error(f"starts from the first profile, and {base.family} is a sweep. Put another first.")
    for key in (key for key, raised in _ONLY_WITH.items() if key in keys.nodes and keys["raise"] not in raised):
        raise keys.error(key, f'needs "raise: {" or ".join(_ONLY_WITH[key])}". Add that, or remove this.')
    knobs = read_lists(keys, base, {})
    if not (knobs or keys["raise"]):
        raise node.error('names nothing to try. Write it like "{pmd_sleep: [0 us, 50 us]}" or "{raise: tenants}".')
    if knobs and base.as_found:
        raise node.error(f"turns knobs of {base.name}, which is left as found. Put another profile first.")
    ladder = keys["raise"] and (_tenants if keys["raise"] == "tenants" else _rates)(keys, campaign)
    return Space.model_validate({"knobs": knobs, "ladder": ladder})


def _tenants(keys: Section, campaign: Campaign) -> Ladder:
    if any(level.axis == "tenants" for it in campaign.topologies for level in it.swept):
        raise keys.error("raise", "finds the tenants, and a topology lists them. Give it one number.")
    most = values.integer(1, TENANTS_MAX).read(keys.nodes["max"], keys) if "max" in keys.nodes else TENANTS_MAX
    return Ladder(raises="tenants", levels=tuple(range(1, most + 1)))


def _raised(keys: Section, campaign: Campaign) -> tuple[str | None, Sequence[Load]]:
    names = {it.name: it for it in campaign.streams}
    if not names and "stream" in keys.nodes:
        raise keys.error("stream", 'cannot be chosen, as the campaign has no "streams". Remove it.')
    if not names:
        return None, [it.upstream for it in campaign.swept] or [campaign.upstream]
    if "stream" not in keys.nodes and len(names) > 1:
        raise keys.error("raise", f'needs the stream whose rate rises. Add "stream:" with one of: {", ".join(names)}.')
    chosen = campaign.streams[0]
    if "stream" in keys.nodes:
        chosen = keys.nodes["stream"].parsed(lambda text: values.one_of(names)(text.replace("-", "_")))
    return chosen.name, chosen.loads


def _rates(keys: Section, campaign: Campaign) -> Ladder:
    stream, loads = _raised(keys, campaign)
    frames = [loads[0].frame] if loads[0].frame else campaign.frames
    least = loads[0].rate
    if least is None or len({it.rate for it in loads}) > 1 or any(it.own_pps for it in frames):
        raise keys.error("raise", "needs one rate to start from, and no capture or search. Give the traffic one.")
    if "max" not in keys.nodes:
        raise keys.error("raise", 'needs the highest rate to try. Add "max".')
    most: Rate = values.RATE.read(keys.nodes["max"], keys)
    if most.unit != least.unit or most.value <= least.value:
        raise keys.error(
            "max", f"must be above the rate that it starts from, {least}, and of the same kind. Change it."
        )
    if max(map(most.pps, frames)) > traffic.PPS_RANGE[1]:
        raise keys.error("max", "comes to over 10⁹ frames a second. Lower it.")
    steps = range(1, math.ceil(math.log(most.value / least.value, 1 + keys["width"])))
    between = {round(float(f"{least.value * (1 + keys['width']) ** step:.3g}")) for step in steps}
    rising = sorted({least.value, most.value, *(it for it in between if least.value < it < most.value)})
    return Ladder(raises="rate", stream=stream, levels=tuple(Rate(value=it, unit=least.unit) for it in rising))


_MOST = any_of(values.integer(1, TENANTS_MAX).schema, values.RATE.schema)
_SPACE = section(
    {
        **KNOB_OPTIONS,
        "raise": Option(
            values.words("tenants", "rate"),
            "Find the most of this that meets the SLA. Tenants rise from 1, in every topology. A rate rises from "
            "the campaign's own, with both directions in proportion.",
        ),
        "max": Option(Form(_MOST, lambda node, _: node), "The most to try. A rate needs one. Default: 64 tenants."),
        "stream": Option(values.NAME, "The stream whose rate is raised. Default: the only one."),
        "width": Option(values.share(1, 100), "The step between two rates.", "5 %"),
    }
)
OPTION = Option(_SPACE, "What vcpe tune tries on the first profile. vcpe run ignores it.")
