"""Profiles that a campaign derives from its reference: the A/A control, and one for each knob of an ablation."""

import itertools
from collections.abc import Iterable, Sequence

from vcpe.errors import InputError
from vcpe.spec import values
from vcpe.spec.campaign import Campaign
from vcpe.spec.document import Node
from vcpe.spec.host_vars import HostVars
from vcpe.spec.options import Form, Option, Section, any_of, several
from vcpe.spec.profiles import KNOBS, Knobs, Profile


def read_variations(keys: Section) -> list[Profile]:
    listed, found = keys["profiles"], []
    reference = listed[0]
    if keys["control"]:
        found.append((keys.nodes["control"], reference.derive(f"{reference.name} again", {})))
    for knob in keys["ablation"] or ():
        lacking = reference.derive(f"without {knob}", {knob: getattr(Knobs(), knob)})
        found.append((keys.nodes["ablation"], lacking.model_copy(update={"without": knob})))
    for node, profile in found:
        if profile.name.lower() in (each.name.lower() for each in listed):
            raise node.error(f'adds a profile "{profile.name}", which the file has too. Rename that one.')
    return [profile.model_copy(update={"varies": reference.name}) for _, profile in found]


def _knobs_to_take(node: Node, keys: Section) -> Sequence[str]:
    reference = keys["profiles"][0]
    tuned = list(reference.knobs.tuned)
    word = node.value.lower() if isinstance(node.value, str) else ""
    if values.BOOLEANS.get(word) is False:
        return []
    if not tuned:
        raise node.error(f"takes knobs from the first profile, and {reference.name} has none. Put tuned first.")
    return tuned if word in ("all", *values.BOOLEANS) else list(several(values.words(*tuned)).read(node, keys))


_ABLATION = Form(any_of(values.BOOLEAN.schema, several(values.words("all", *KNOBS)).schema), _knobs_to_take)
OPTIONS = {
    "control": Option(values.BOOLEAN, "Run the reference twice, as an A/A control. Default: false."),
    "ablation": Option(_ABLATION, "The knobs to take away from the first profile in turn, or all."),
}


def fit_to_nodes(campaign: Campaign, nodes: Sequence[HostVars]) -> Campaign:
    """Leaves out the knobs that these cannot take away, and grouping where none reboots."""
    for profile, node in itertools.product(campaign.profiles, nodes):
        refuse_fixed(campaign.name, [it.axis for it in profile.swept], node)
    left_out = {
        profile.without: reason
        for profile in campaign.profiles
        for node in nodes
        if profile.without and (reason := _why_not(profile.without, profile, node))
    }
    kept = tuple(profile for profile in campaign.profiles if profile.without not in left_out)
    if left_out and not any(profile.without for profile in kept):
        knob, reason = next(iter(left_out.items()))
        raise InputError(f"{campaign.name}: {knob} cannot be taken away, because {reason}. Ablate other knobs.")
    reboots = not any(node.local or node.cloud for node in nodes)
    changes = {"knobs_left_out": campaign.knobs_left_out | left_out, "grouped": campaign.grouped and reboots}
    return campaign.model_copy(update={"profiles": kept, **changes})


def refuse_fixed(campaign: str, knobs: Iterable[str], node: HostVars) -> None:
    """Its levels would all be the same, under different names."""
    for knob in (it for it in knobs if why_fixed(it, node)):
        raise InputError(f"{campaign}: {knob} cannot be varied, because {why_fixed(knob, node)}. Give it one value.")


def why_fixed(knob: str, node: HostVars) -> str | None:
    """Why a campaign cannot turn that knob on this node."""
    if node.cloud and not KNOBS[knob].cloud:
        return "the nodes of an existing cloud are not changed"
    if node.local and not KNOBS[knob].local:
        return "a local lab leaves the machine's kernel and boot parameters alone"
    return None


def _why_not(knob: str, profile: Profile, node: HostVars) -> str | None:
    if node.on_cloud and not node.cloud and (knob, profile.knobs.datapath) == ("hugepages", "dpdk"):
        return "Nova's guests pass no frame over vhost-user without hugepages"
    return why_fixed(knob, node)
