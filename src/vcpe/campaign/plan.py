"""A campaign as an ordered list of blocks, each one profile and topology with its trials."""

import hashlib
import itertools
from collections.abc import Collection, Iterable
from typing import TypeVar

from vcpe.campaign.campaign import DIRECTIONS, Campaign, Direction
from vcpe.campaign.profiles import Profile
from vcpe.campaign.topology import Topology
from vcpe.campaign.units import Frame
from vcpe.model import Model

# Typical costs in the local lab, for estimates only.
BLOCK_OVERHEAD_S = 7.0
TRIAL_OVERHEAD_S = 0.4

Named = TypeVar("Named", Profile, Topology, Frame)


class Stream(Model):
    direction: Direction
    pps: float
    sizes: tuple[int, ...]
    dscp: int = 0


class Traffic(Model):
    streams: tuple[Stream, ...]
    warmup_s: float
    duration_s: float
    drain_s: float


class Trial(Model):
    id: str
    round: int
    profile: str
    topology: str
    frame: str
    traffic: Traffic


class Block(Model):
    id: str
    profile: Profile
    topology: Topology
    trials: tuple[Trial, ...]


def plan_blocks(campaign: Campaign, finished: Collection[str] = ()) -> list[Block]:
    """Each round visits every cell once, with a topology's profiles next to each other in time."""
    blocks: list[Block] = []
    numbers = itertools.count(1)
    for round_number in range(1, campaign.repetitions + 1):
        salt = f"{campaign.seed}/{round_number}"
        for topology in _shuffled(campaign.topologies, salt):
            for profile in _shuffled(campaign.profiles, f"{salt}/{topology.name}"):
                trials = [
                    Trial(
                        id=f"{next(numbers):05d}",
                        round=round_number,
                        profile=profile.name,
                        topology=topology.name,
                        frame=frame.name,
                        traffic=_traffic(campaign, frame),
                    )
                    for frame in _shuffled(campaign.frames, f"{salt}/{topology.name}/{profile.name}")
                ]
                if due := tuple(trial for trial in trials if trial.id not in finished):
                    blocks.append(Block(id=due[0].id, profile=profile, topology=topology, trials=due))
    return blocks


def estimate_seconds(blocks: Iterable[Block]) -> float:
    return sum(
        BLOCK_OVERHEAD_S
        + sum(trial.traffic.warmup_s + trial.traffic.duration_s + TRIAL_OVERHEAD_S for trial in block.trials)
        for block in blocks
    )


def _shuffled(items: Iterable[Named], salt: str) -> list[Named]:
    """By hash, because `random.shuffle` may change between Python versions and a plan may not."""
    return sorted(items, key=lambda item: hashlib.sha256(f"{salt}/{item.name}".encode()).digest())


def _traffic(campaign: Campaign, trial_frame: Frame) -> Traffic:
    streams = []
    for direction in DIRECTIONS:
        load = campaign.load(direction)
        frame = load.frame or trial_frame
        streams.append(Stream(direction=direction, pps=load.rate.pps(frame), sizes=frame.sizes, dscp=load.dscp))
    return Traffic(
        streams=tuple(streams),
        warmup_s=campaign.warmup_s,
        duration_s=campaign.duration_s,
        drain_s=campaign.drain_s,
    )
