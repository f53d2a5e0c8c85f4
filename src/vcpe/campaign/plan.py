"""A campaign as an ordered list of blocks, each one profile and topology with its trials."""

import hashlib
import itertools
import statistics
from collections.abc import Collection, Iterable, Iterator
from typing import TypeVar

from pydantic import Field

from vcpe.campaign.campaign import DIRECTIONS, Campaign, Case, Direction, Neighbour
from vcpe.campaign.profiles import Profile
from vcpe.campaign.topology import Topology
from vcpe.campaign.units import FRAME_BYTES
from vcpe.model import Model
from vcpe.wan.graph import Scenario

# Typical costs in the local lab, for estimates only.
BLOCK_OVERHEAD_S = 7.0
TRIAL_OVERHEAD_S = 0.4
SEARCH_STEPS_USUAL = 25
SEARCH_STEPS_MAX = 300

Named = TypeVar("Named", Profile, Topology, Case)


class Stream(Model):
    direction: Direction
    pps: float
    sizes: tuple[int, ...] = Field(min_length=1)  # of a replay, its mean size
    dscp: int = 0
    flows: int = 1
    replay: str | None = None  # as the tester takes it: Ansible would crawl through so many numbers


class Traffic(Model):
    streams: tuple[Stream, ...]
    warmup_s: float
    duration_s: float
    drain_s: float
    interval_s: float | None = None

    def at(self, pps: float) -> "Traffic":
        return self.model_copy(update={"streams": tuple(it.model_copy(update={"pps": pps}) for it in self.streams)})


class SearchPlan(Model):
    min_pps: float
    width: float
    trials: int


class Share(Model):
    """Of the NDR that an earlier trial found."""

    search_id: str
    load: float


class Trial(Model):
    id: str
    round: int
    profile: str
    topology: str
    frame: str
    factors: dict[str, str] = {}
    traffic: Traffic  # at the most that it may come to, for a search and for a share of its rate
    neighbour: Neighbour | None = None
    sampling_s: float | None = None
    search: SearchPlan | None = None
    share: Share | None = None
    scenario: Scenario | None = None  # of a WAN; the traffic's stream then only calibrates the tester


class Block(Model):
    id: str
    profile: Profile
    topology: Topology
    trials: tuple[Trial, ...]


def plan_blocks(campaign: Campaign, finished: Collection[str] = ()) -> list[Block]:
    blocks: list[Block] = []
    ids, first_cases = (f"{number:05d}" for number in itertools.count(1)), campaign.first_cases
    for round_number, topology, profile in _visits(campaign):
        place = {"round": round_number, "profile": profile.name, "topology": topology.name}
        salt = f"{campaign.seed}/{round_number}/{topology.name}/{profile.name}"
        if due := tuple(it for it in _trials(campaign, first_cases, place, salt, ids) if it.id not in finished):
            blocks.append(Block(id=due[0].id, profile=profile, topology=topology, trials=due))
    return blocks


def _visits(campaign: Campaign) -> list[tuple[int, Topology, Profile]]:
    """Each round visits every cell once, with a topology's profiles next to each other in time."""
    visits = [
        (round_number, topology, profile)
        for round_number in range(1, campaign.repetitions + 1)
        for topology in _shuffled(campaign.topologies, f"{campaign.seed}/{round_number}")
        for profile in _shuffled(campaign.profiles, f"{campaign.seed}/{round_number}/{topology.name}")
    ]
    boots = list(dict.fromkeys(profile.boot for profile in campaign.profiles))
    return sorted(visits, key=lambda visit: boots.index(visit[2].boot)) if campaign.grouped else visits


def _trials(
    campaign: Campaign, first_cases: list[Case], place: dict[str, object], salt: str, ids: Iterator[str]
) -> Iterator[Trial]:
    def trial(case: Case, **more: object) -> Trial:
        neighbour = None if case.neighbour == "none" else case.neighbour
        own = {"frame": case.frame.name, "factors": case.factors, "neighbour": neighbour, "scenario": case.scenario}
        sampling_s = campaign.sampling_s[0] if case.sampling_s is None else case.sampling_s
        more["sampling_s"] = None if case.searches else sampling_s or None
        return Trial.model_validate({"id": next(ids), "traffic": _traffic(campaign, case)} | place | own | more)

    for case in _shuffled(first_cases, salt):
        if not (search := campaign.search):
            yield trial(case)
            continue
        first = trial(
            case, search=SearchPlan(min_pps=search.min.pps(case.frame), width=search.width, trials=search.trials)
        )
        yield first
        for later in _shuffled(campaign.cases_after(case), salt):
            yield trial(later, share={"search_id": first.id, "load": later.load})


def _trial_seconds(trial: Trial) -> float:
    once_s = trial.traffic.warmup_s + trial.traffic.duration_s + TRIAL_OVERHEAD_S * (4 if trial.scenario else 1)
    return SEARCH_STEPS_USUAL * (once_s + trial.traffic.drain_s / 2) if trial.search else once_s


def estimate_seconds(blocks: Iterable[Block]) -> float:
    return sum(BLOCK_OVERHEAD_S + sum(map(_trial_seconds, block.trials)) for block in blocks)


def _shuffled(items: Iterable[Named], salt: str) -> list[Named]:
    """By hash, because `random.shuffle` may change between Python versions and a plan may not."""
    return sorted(items, key=lambda item: hashlib.sha256(f"{salt}/{item.name}".encode()).digest())


def _stream(campaign: Campaign, case: Case, direction: Direction) -> Stream:
    load = campaign.load(direction)
    frame, rate = load.frame or case.frame, campaign.search.max if campaign.search else load.rate
    stream = Stream(direction=direction, pps=frame.own_pps or 0, sizes=frame.sizes, dscp=load.dscp, flows=load.flows)
    if frame.offsets_ns:
        return stream.model_copy(update={"sizes": (round(statistics.fmean(frame.sizes)),), "replay": frame.replay})
    assert rate
    return stream.model_copy(update={"pps": rate.pps(frame) * (case.load or 1)})


def _traffic(campaign: Campaign, case: Case) -> Traffic:
    search = campaign.search if case.searches else None
    if case.scenario:
        sizes = (min(*case.frame.sizes, FRAME_BYTES[-1]),)
        streams = [Stream(direction="upstream", pps=case.scenario.flows[0].pps, sizes=sizes)]
    else:
        streams = [_stream(campaign, case, direction) for direction in DIRECTIONS]
    return Traffic(
        streams=tuple(streams),
        warmup_s=campaign.warmup_s,
        duration_s=search.duration_s if search else campaign.duration_s,
        drain_s=campaign.drain_s,
        interval_s=None if search else campaign.interval_s,
    )
