"""A campaign as an ordered list of blocks, each one profile and topology with its trials."""

import hashlib
import itertools
import statistics
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from pydantic import Field

from vcpe.model import Model
from vcpe.spec.campaign import DIRECTIONS, Campaign, Case, Direction, IpVersion, Load, Spacing, case_name
from vcpe.spec.dimensions import DIMENSIONS, Levels
from vcpe.spec.profiles import Profile
from vcpe.spec.topology import Topology
from vcpe.spec.units import DSCP_EF, FRAME_BYTES, G711_BYTES, IPV6_GROWTH_BYTES, WIRE_OVERHEAD_BYTES
from vcpe.spec.wan.graph import Scenario

# Typical costs in the local lab, for estimates only.
BLOCK_OVERHEAD_S = 7.0
TRIAL_OVERHEAD_S = 0.4
SEARCH_STEPS_USUAL = 25
SEARCH_STEPS_MAX = 300

Key = tuple[str, str, str]  # of a cell: topology, case and profile
Named = TypeVar("Named", Profile, Topology, Case)


class Stream(Model):
    name: str | None = None  # of a campaign's `streams`
    tenant: int | None = None  # from 1, where there are several
    direction: Direction
    ip: IpVersion = 4
    pps: float
    sizes: tuple[int, ...] = Field(min_length=1)  # of a replay, its mean size
    dscp: int = 0
    flows: int = 1
    spacing: Spacing = "even"
    replay: str | None = None  # as the tester takes it: Ansible would crawl through so many numbers

    @property
    def way(self) -> str:
        return " ".join(filter(None, [f"tenant {self.tenant}" * bool(self.tenant), self.name, self.direction]))

    @property
    def is_call(self) -> bool:
        return self.dscp == DSCP_EF or self.sizes == (G711_BYTES + IPV6_GROWTH_BYTES * (self.ip == 6),)

    @property
    def wire_bps(self) -> float:
        return 8 * self.pps * (statistics.fmean(self.sizes) + WIRE_OVERHEAD_BYTES)

    @property
    def largest_size(self) -> int:
        replayed = self.replay and self.replay.removeprefix("sizes=").partition(",")[0].split(":")
        return max(map(int, replayed or self.sizes))


class Traffic(Model):
    streams: tuple[Stream, ...]
    warmup_s: float
    duration_s: float
    drain_s: float
    interval_s: float | None = None
    tenants: int = 1  # each gets every stream

    @property
    def sent(self) -> Sequence[Stream]:
        """In the tester's order."""
        if self.tenants == 1:
            return self.streams
        return [it.model_copy(update={"tenant": tenant + 1}) for tenant in range(self.tenants) for it in self.streams]

    def by_direction(self) -> dict[Direction, list[Stream]]:
        return {direction: [it for it in self.sent if it.direction == direction] for direction in DIRECTIONS}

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


class Place(Model):
    """Which cell something is of."""

    profile: str
    topology: str
    frame: str
    factors: dict[str, str] = {}

    @property
    def key(self) -> Key:
        return self.topology, case_name(self.frame, self.factors), self.profile


class Trial(Levels, Place):
    id: str
    round: int
    traffic: Traffic  # at the most that it may come to, for a search and for a share of its rate
    search: SearchPlan | None = None
    share: Share | None = None
    scenario: Scenario | None = None  # of a WAN; the traffic's stream then only calibrates the tester


class Block(Model):
    id: str
    profile: Profile
    topology: Topology
    trials: tuple[Trial, ...]


class Slot(NamedTuple):
    """A trial's place in the plan. Those of every round that may be run have one, so that ids never move."""

    id: str
    round: int
    topology: Topology
    profile: Profile
    case: Case
    search_id: str | None  # of the search whose rate it takes a share of

    @property
    def key(self) -> Key:
        return self.topology.name, self.case.name, self.profile.name


def slots(campaign: Campaign) -> Iterator[Slot]:
    ids, first_cases = (f"{number:05d}" for number in itertools.count(1)), campaign.first_cases
    for done, look in itertools.pairwise((0, *campaign.looks)):
        for round_number, topology, profile in _visits(campaign, range(done + 1, look + 1)):
            salt = f"{campaign.seed}/{round_number}/{topology.name}/{profile.name}"
            for case in _shuffled(first_cases, salt):
                yield (first := Slot(next(ids), round_number, topology, profile, case, None))
                for later in _shuffled(campaign.cases_after(case), salt):
                    yield Slot(next(ids), round_number, topology, profile, later, first.id)


def planned_slots(campaign: Campaign, rounds: Mapping[Key, int]) -> list[Slot]:
    """`rounds` has the cells that get more than the campaign's repetitions. Each takes its search along."""
    most = max(rounds.values(), default=campaign.repetitions)
    every = list(itertools.islice(slots(campaign), most * campaign.trials_per_round))
    wanted = [it for it in every if it.round <= campaign.repetitions or it.round <= rounds.get(it.key, 0)]
    ids = {each for it in wanted for each in (it.id, it.search_id)}
    return [it for it in every if it.id in ids]


def plan_blocks(
    campaign: Campaign, finished: Collection[str] = (), rounds: Mapping[Key, int] | None = None
) -> list[Block]:
    due = (slot for slot in planned_slots(campaign, rounds or {}) if slot.id not in finished)
    return [
        Block(id=trials[0].id, profile=profile, topology=topology, trials=trials)
        for (_, topology, profile), visit in itertools.groupby(due, lambda it: (it.round, it.topology, it.profile))
        for trials in [tuple(_trial(campaign, slot) for slot in visit)]
    ]


def _visits(campaign: Campaign, rounds: range) -> list[tuple[int, Topology, Profile]]:
    """Each round visits every cell once, with a topology's profiles next to each other in time."""
    visits = [
        (round_number, topology, profile)
        for round_number in rounds
        for topology in _shuffled(campaign.topologies, f"{campaign.seed}/{round_number}")
        for profile in _shuffled(campaign.profiles, f"{campaign.seed}/{round_number}/{topology.name}")
    ]
    boots = list(dict.fromkeys(profile.boot for profile in campaign.profiles))
    return sorted(visits, key=lambda visit: boots.index(visit[2].boot)) if campaign.grouped else visits


def _levels(campaign: Campaign, case: Case) -> Iterator[tuple[str, Any]]:
    """Those that act on a trial. A setting's one level is the campaign's, and not the case's."""
    for field, listed in campaign.levels.items():
        level, dimension = listed[0] if len(listed) == 1 else getattr(case, field), DIMENSIONS[field]
        if level != dimension.off and (dimension.in_search or not case.searches):
            yield field, level


def _trial(campaign: Campaign, slot: Slot) -> Trial:
    case, search = slot.case, campaign.search if slot.case.searches else None
    return Trial(
        **dict(_levels(campaign, case)),
        id=slot.id,
        round=slot.round,
        profile=slot.profile.name,
        topology=slot.topology.name,
        frame=case.frame.name,
        factors=case.factors,
        traffic=traffic_of(campaign, case, slot.topology.tenants),
        search=search and SearchPlan(min_pps=search.min.pps(case.frame), width=search.width, trials=search.trials),
        share=Share(search_id=slot.search_id, load=case.load) if slot.search_id and case.load else None,
        scenario=case.scenario,
    )


def _trial_seconds(trial: Trial) -> float:
    once_s = trial.traffic.warmup_s + trial.traffic.duration_s + TRIAL_OVERHEAD_S * (4 if trial.scenario else 1)
    return SEARCH_STEPS_USUAL * (once_s + trial.traffic.drain_s / 2) if trial.search else once_s


def estimate_seconds(blocks: Iterable[Block]) -> float:
    return sum(BLOCK_OVERHEAD_S + sum(map(_trial_seconds, block.trials)) for block in blocks)


def _shuffled(items: Iterable[Named], salt: str) -> list[Named]:
    """By hash, because `random.shuffle` may change between Python versions and a plan may not."""
    return sorted(items, key=lambda item: hashlib.sha256(f"{salt}/{item.name}".encode()).digest())


def _stream(campaign: Campaign, case: Case, name: str | None, direction: Direction, load: Load) -> Stream:
    frame, rate = load.frame or case.frame, campaign.search.max if campaign.search else load.rate
    stream = Stream(
        name=name, direction=direction, pps=frame.own_pps or 0, sizes=frame.sizes, dscp=load.dscp, flows=load.flows
    )
    if frame.offsets_ns:
        return stream.model_copy(update={"sizes": (round(statistics.fmean(frame.sizes)),), "replay": frame.replay})
    assert rate
    return stream.model_copy(update={"pps": rate.pps(frame) * (case.load or 1), "spacing": load.spacing, "ip": load.ip})


def traffic_of(campaign: Campaign, case: Case, tenants: int = 1) -> Traffic:
    search = campaign.search if case.searches else None
    if case.scenario:
        sizes = (min(*case.frame.sizes, FRAME_BYTES[-1]),)
        streams = [Stream(direction="upstream", pps=case.scenario.flows[0].pps, sizes=sizes)]
    else:
        streams = [_stream(campaign, case, *it) for it in campaign.loads(case)]
    return Traffic(
        streams=tuple(streams),
        warmup_s=campaign.warmup_s,
        duration_s=search.duration_s if search else campaign.duration_s,
        drain_s=campaign.drain_s,
        interval_s=None if search else campaign.interval_s,
        tenants=tenants,
    )
