"""A campaign's `tune` as candidates, each of which is an ordinary campaign of one profile."""

import functools
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from vcpe.errors import InputError
from vcpe.spec.campaign import DIRECTIONS, Campaign, Load
from vcpe.spec.gates import ABSOLUTE, ROUNDS_FOR_INTERVAL
from vcpe.spec.host_vars import HostVars
from vcpe.spec.levels import Level
from vcpe.spec.plan import Block, estimate_seconds, plan_blocks
from vcpe.spec.profiles import Profile
from vcpe.spec.read_profiles import sweep
from vcpe.spec.space import Ladder
from vcpe.spec.traffic import FLOWS_MAX
from vcpe.spec.units import Rate
from vcpe.spec.variations import refuse_fixed
from vcpe.text import counted, duration_text
from vcpe.tune.decision import Rounds
from vcpe.tune.entries import Candidate

USUAL_MOST_ROUNDS, _USUAL_MOST_S = 768, 3600


def require_tunable(campaign: Campaign, nodes: Sequence[HostVars] = ()) -> None:
    name, base = campaign.name, campaign.profiles[0].name
    if not campaign.tune:
        raise InputError(f'{name}: has no "tune". Add one, like "tune: {{datapath: [userspace, dpdk]}}".')
    if not campaign.gates:
        raise InputError(f'{name}: has no "gates", so there is no SLA to tune for. Add them.')
    for number, gate in enumerate(campaign.gates, 1):
        if gate.kind not in ABSOLUTE:
            raise InputError(
                f"{name}: gate {number} is a {gate.kind}, and a candidate is judged alone. Use max or min."
            )
        if base not in gate.profiles:
            raise InputError(f'{name}: gate {number} leaves out {base}, which is tuned. Remove its "profiles".')
    for node in nodes:
        refuse_fixed(name, [knob for knob, levels in campaign.tune.knobs.items() if len(levels) > 1], node)
        if node.is_foreign and not campaign.tune.ladder:
            raise InputError(f"{node.name}: CPU time is not measured in an existing cloud. Compare with a sweep.")


def merged(blocks: Sequence[Block]) -> list[Block]:
    """One for each topology, since a chain that has just been audited need not be again."""
    firsts = {block.topology: block for block in reversed(blocks)}
    return [
        first.model_copy(
            update={"trials": tuple(it for own in blocks if own.topology == topology for it in own.trials)}
        )
        for topology, first in firsts.items()
    ]


def _scaled(load: Load, factor: float) -> Load:
    """A call is a flow, unless the campaign gave their number."""
    if (rate := load.rate) is None:
        return load
    value = max(1, round(rate.value * factor))
    flows = min(value, FLOWS_MAX) if rate.unit == "calls" and load.flows == rate.value else load.flows
    return load.model_copy(update={"rate": Rate(value=value, unit=rate.unit), "flows": flows})


def _at_rate(campaign: Campaign, ladder: Ladder, rate: Rate) -> Campaign:
    least = ladder.levels[0]
    assert isinstance(least, Rate)
    scale = functools.partial(_scaled, factor=rate.value / least.value)
    if ladder.stream:
        streams = [
            it.model_copy(update={"loads": tuple(map(scale, it.loads))}) if it.name == ladder.stream else it
            for it in campaign.streams
        ]
        return campaign.model_copy(update={"streams": tuple(streams)})
    swept = [it.model_copy(update={way: scale(getattr(it, way)) for way in DIRECTIONS}) for it in campaign.swept]
    return campaign.model_copy(
        update={"swept": tuple(swept)} | {way: scale(getattr(campaign, way)) for way in DIRECTIONS}
    )


def _with_tenants(campaign: Campaign, tenants: int) -> Campaign:
    level = (Level.of("tenants", tenants),)
    renamed = {it.name: it.model_copy(update={"tenants": tenants}).at(level) for it in campaign.topologies}
    # To a report it is no sweep, as it has one level.
    topologies = tuple(it.model_copy(update={"swept": ()}) for it in renamed.values())
    gates = [
        it.model_copy(update={"topologies": tuple(renamed[name].name for name in it.topologies)})
        for it in campaign.gates
    ]
    return campaign.model_copy(update={"topologies": topologies, "gates": tuple(gates)})


@dataclass(frozen=True)
class Lineup:
    """All the candidates of a campaign."""

    whole: Campaign

    @property
    def ladder(self) -> Ladder | None:
        return self.whole.tune.ladder if self.whole.tune else None

    @functools.cached_property
    def profiles(self) -> dict[str, Profile]:
        """Shuffled, so that a search that is cut short has tried a fair sample."""
        base, knobs = self.whole.profiles[0], self.whole.tune.knobs if self.whole.tune else {}
        order = {
            it: hashlib.sha256(f"{self.whole.seed}/{it.name}".encode()).digest() for it in sweep(base, base.name, knobs)
        }
        return {it.name: it for it in sorted(order, key=order.__getitem__)}

    @functools.cached_property
    def levels(self) -> dict[Level | None, int | Rate | None]:
        if not (ladder := self.ladder):
            return {None: None}
        return {Level.of(" ".join(filter(None, [ladder.stream, ladder.raises])), it): it for it in ladder.levels}

    def candidates(self) -> list[Candidate]:
        return [
            Candidate(name=name, knobs=knobs, boot=profile.boot, level=level)
            for name, profile in self.profiles.items()
            for knobs in [profile.knobs.plain()]
            for level in self.levels
        ]

    def campaign_of(self, name: str, level: Level | None, rounds: int = 1) -> Campaign:
        own: dict[str, object] = {
            "profiles": (self.profiles[name].model_copy(update={"swept": ()}),),
            "gates": tuple(it.model_copy(update={"profiles": (name,)}) for it in self.whole.gates),
            **{"repetitions": rounds, "max_repetitions": None, "grouped": False, "knobs_left_out": {}, "tune": None},
        }
        campaign, value = self.whole.model_copy(update=own), self.levels[level]
        if isinstance(value, Rate) and self.ladder:
            return _at_rate(campaign, self.ladder, value)
        return _with_tenants(campaign, value) if isinstance(value, int) else campaign

    def first_rounds(self, top_too: bool = False) -> list[Block]:
        """One of each profile at its lowest level, in an order that saves reboots."""
        levels = dict.fromkeys([next(iter(self.levels)), *list(self.levels)[-1:] * top_too])
        names = sorted(self.profiles, key=lambda name: self.profiles[name].boot)
        return [block for name in names for level in levels for block in plan_blocks(self.campaign_of(name, level))]

    @functools.cached_property
    def rounds(self) -> Rounds:
        least, name = max(self.whole.repetitions, ROUNDS_FOR_INTERVAL), next(iter(self.profiles))
        once, twice = (
            estimate_seconds(merged(plan_blocks(self.campaign_of(name, next(iter(self.levels)), it)))) for it in (1, 2)
        )
        usual = max(4 * least, min(USUAL_MOST_ROUNDS, int(_USUAL_MOST_S / (twice - once))))
        return Rounds(least, max(least, self.whole.max_repetitions or usual))

    @property
    def outlook(self) -> str:
        once = f"One round of each takes about {duration_text(estimate_seconds(self.first_rounds()))}"
        rounds = f"{self.rounds.least} to {self.rounds.most} rounds"
        if not self.ladder:
            return f"{counted(len(self.profiles), 'candidate')}. {once}; one that may win gets {rounds}, twice."
        low, *_, high = [it for it in [*self.levels] * 2 if it]
        tried = counted(min(len(self.levels), 2 * len(self.levels).bit_length()), "level")
        each = f" for each of {len(self.profiles)} profiles" * (len(self.profiles) > 1)
        span = f"{low.axis} from {low.text} to {high.text}"
        return f"{span}: up to about {tried}{each}. One that passes gets {rounds}."
