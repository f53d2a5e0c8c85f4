"""From a campaign file to a Campaign. docs/campaigns.md describes the keys."""

import dataclasses
from pathlib import Path
from typing import Any

from vcpe.spec import read_space, read_streams, traffic, values, variations
from vcpe.spec.campaign import DIRECTIONS, Campaign, Case, Load
from vcpe.spec.dimensions import DIMENSIONS
from vcpe.spec.document import read_document
from vcpe.spec.fit import check_chains
from vcpe.spec.options import Option, Section, named, section, several
from vcpe.spec.profiles import NO_VCPE, shipped_profile
from vcpe.spec.read_gates import GATES, read_gates
from vcpe.spec.read_profiles import PROFILES
from vcpe.spec.topology import TOPOLOGY, Topology, parse_topology
from vcpe.spec.wan import graph, reading
from vcpe.spec.wan.read_factors import count_cases

TRIALS_MAX = 20_000


def load_campaign(path: Path) -> Campaign:
    root = read_document(path, "the campaign")
    is_wan = isinstance(root.value, dict) and not root.value.keys().isdisjoint(("network", "paths"))
    campaign: Campaign = (THROUGH_WAN if is_wan else THROUGH_CHAINS).read(root, {"own profiles": {}})
    return campaign


def _campaign(keys: Section, **fields: Any) -> Campaign:
    campaign = keys.build(Campaign, name=keys["name"] or Path(keys.node.file).stem, gates=(), tune=None, **fields)
    _limit_trials(keys, campaign.trial_count)
    if most := campaign.max_repetitions:
        node = keys.nodes["max_repetitions"]
        if most < campaign.repetitions:
            raise node.error(f"is below the {campaign.repetitions} repetitions. Raise it, or remove it.")
        if "gates" not in keys.nodes:
            raise node.error("adds rounds for gates that are undecided, and there is no gate. Add one, or remove it.")
        if (count := most * campaign.trials_per_round) > TRIALS_MAX:
            raise node.error(f"allows {count:,} trials; the limit is {TRIALS_MAX:,}. Lower it.")
    return campaign.model_copy(update={"gates": read_gates(keys.nodes.get("gates"), campaign)})


def _limit_trials(keys: Section, count: int) -> None:
    if count > TRIALS_MAX:
        place = dataclasses.replace(keys.node, line=keys.nodes.get("repetitions", keys.node).line)
        raise place.error(f"has {count:,} trials; the limit is {TRIALS_MAX:,}. Split it.")


def _through_chains(keys: Section) -> Campaign:
    profiles = (*keys["profiles"], *variations.read_variations(keys))
    if "streams" in keys.nodes:
        sent = read_streams.campaign_fields(keys)
    elif "frames" in keys.nodes:
        sent = traffic.campaign_fields(keys)
    else:
        raise keys.node.error('has no "frames". Add it, or "streams".')
    campaign = _campaign(
        keys,
        **sent,
        profiles=profiles,
        interval_s=traffic.read_interval(keys),
        grouped=keys["order"] == "grouped" if keys["order"] else any(profile.without for profile in profiles),
    )
    check_chains(keys, campaign)
    return (
        campaign.model_copy(update={"tune": read_space.read_space(it, campaign)})
        if (it := keys.nodes.get("tune"))
        else campaign
    )


def _through_wan(keys: Section) -> Campaign:
    profiles = keys["profiles"] or (shipped_profile("baseline").model_copy(update={"name": NO_VCPE}),)
    # Before any path is placed, which can take seconds.
    _limit_trials(keys, count_cases(keys.nodes) * len(profiles) * keys["repetitions"])
    wan = reading.read_wan(keys)
    if ("profiles" in keys.nodes) != bool(wan.network.vcpe):
        key = "network" if wan.network.vcpe else "profiles"
        raise keys.error(key, 'needs both "profiles" and a network\'s "vcpe", or neither.')
    slowest = min(flow.pps for scenario in wan.scenarios for flow in scenario.flows if flow.protocol == "udp")
    if slowest * keys["duration"] < traffic.FRAMES_PER_TRIAL_MIN:
        raise keys.error("duration", "leaves a flow room for fewer than 10 datagrams. Lengthen it, or raise the rate.")
    if wan.tcp_hosts and not (keys["duration"].is_integer() and keys["warmup"].is_integer()):
        raise keys.error("duration", "and warmup must be whole seconds, as iperf3 takes no others. Round them.")
    return _campaign(
        keys,
        **dict.fromkeys(DIRECTIONS, Load()),
        profiles=profiles,
        topologies=(Topology(name=graph.TOPOLOGY, chains=parse_topology("single").chains if wan.network.vcpe else ()),),
        frames=tuple(dict.fromkeys(Case.of(scenario).frame for scenario in wan.scenarios)),
        wan=wan,
    )


_COMMON = {
    "name": Option(values.NAME, "The run's name, of up to 80 characters. Default: the file's name."),
    "duration": Option(values.TIME, "The measured window of a trial.", field="duration_s", required=True),
    "warmup": Option(values.TIME, "How long traffic flows before the window, while caches fill.", "1 s", "warmup_s"),
    "drain": Option(values.DRAIN, "The longest wait for missing frames after the window.", "2 s", "drain_s"),
    "repetitions": Option(
        values.integer(1, TRIALS_MAX), "The number of rounds. A confidence interval needs three.", "3"
    ),
    "max_repetitions": Option(
        values.integer(1, TRIALS_MAX),
        "The most rounds that a cell gets while its gates are undecided. Default: repetitions.",
    ),
    "quiet_wait": Option(
        values.TIME, "How long a local run may wait, and repeat, while the machine is busy.", "2 min", "quiet_wait_s"
    ),
    "seed": Option(values.integer(0, 2**53), "Sets the order of trials.", "1"),
    "gates": Option(GATES, "Your SLA, as limits that fail a run."),
}
_COMPARED = "What is compared: baseline, tuned, as-found, or your own. The first is the reference."
THROUGH_CHAINS = section(
    {
        "profiles": Option(PROFILES, _COMPARED, required=True),
        "topologies": Option(
            named(TOPOLOGY),
            "The chains: single (one router), chain (two), chain-N (up to 16), or a name with its functions.",
            required=True,
        ),
        **traffic.OPTIONS,
        "streams": read_streams.OPTION,
        **_COMMON,
        **{it.key: Option(several(it.form), it.description, field=it.stored) for it in DIMENSIONS.values()},
        "order": Option(
            values.words("interleaved", "grouped"),
            "Grouping profiles saves reboots. Default: interleaved, but grouped in an ablation.",
        ),
        **variations.OPTIONS,
        "tune": read_space.OPTION,
    }
).then(_through_chains)
THROUGH_WAN = section({**reading.OPTIONS, **_COMMON, "profiles": Option(PROFILES, _COMPARED)}).then(_through_wan)
