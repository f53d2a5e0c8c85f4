"""A run's summary: a pure function of its folder."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from vcpe.analysis.ablation import KnobEffect, rank_knobs
from vcpe.analysis.answers import Check
from vcpe.analysis.blocks import block_count
from vcpe.analysis.causes import Cause, rank_causes
from vcpe.analysis.caveats import about_figures, about_lab, about_method
from vcpe.analysis.cells import Cell, Statistics, build_cell, worse_direction
from vcpe.analysis.comparisons import Comparison, ShareComparison, Subject, compare, compare_shares
from vcpe.analysis.control import Control, judge_control
from vcpe.analysis.environment import describe_environment
from vcpe.analysis.evidence import Evidence
from vcpe.analysis.figures import Figures, cell_figures
from vcpe.analysis.gates import judge_budgets, judge_gates
from vcpe.analysis.groups import grouped
from vcpe.analysis.rounds import Side
from vcpe.analysis.searches import SearchCell, build_search_cell
from vcpe.analysis.sweeps import Sweep, find_sweeps
from vcpe.model import Model
from vcpe.records.run import FORMAT, CellRounds, Environment, TrialRecord
from vcpe.records.wan import WanSummary
from vcpe.spec.campaign import Campaign, Case
from vcpe.spec.dimensions import DIMENSIONS
from vcpe.spec.gates import StreamChoice
from vcpe.spec.metrics import TIMES
from vcpe.spec.plan import Key, planned_slots
from vcpe.store.folder import Run

Pairing = tuple[Subject, Side, Side]
STREAM = "stream"  # the factor that tells a cell's named streams apart


class StreamRounds(CellRounds):
    figures: Figures


class Floor(Model):
    loop: str
    latency_us: Statistics


class Heading(Model):
    """Which run a summary is of, and how far it got."""

    format: int
    campaign: str
    started: datetime
    label: str | None
    planned_trials: int
    valid_trials: int
    trial_files: int


class Summary(Heading):
    caveats: tuple[str, ...]
    floor: Floor | None
    cells: tuple[Cell, ...]
    searches: tuple[SearchCell, ...]
    comparisons: tuple[Comparison, ...]
    loss_comparisons: tuple[ShareComparison, ...]
    share_comparisons: tuple[ShareComparison, ...]  # of the other shares
    stream_comparisons: tuple[Comparison, ...]  # these two in a campaign with `streams`, and the second with tenants
    stream_rounds: tuple[StreamRounds, ...]
    sweeps: tuple[Sweep, ...]
    control: Control | None
    knob_effects: tuple[KnobEffect, ...]
    sampling_costs: tuple[Comparison, ...]
    tracing_costs: tuple[Comparison, ...]
    causes: tuple[Cause, ...]
    gates: tuple[Check, ...]
    budgets: tuple[Check, ...]
    environment: Environment
    wan: WanSummary | None = None

    @property
    def every_share_comparison(self) -> tuple[ShareComparison, ...]:
        return (*self.loss_comparisons, *self.share_comparisons)

    @property
    def failed_checks(self) -> list[Check]:
        return [check for check in self.gates if check.state == "failed"]


def attempts_by_cell(run: Run) -> dict[Key, list[TrialRecord]]:
    return grouped(run.trials, lambda trial: trial.key)


def planned_cells(campaign: Campaign) -> dict[Key, Case]:
    every = itertools.product(campaign.topologies, campaign.cases, campaign.profiles)
    return {(topology.name, case.name, profile.name): case for topology, case, profile in every}


def _pairing(sides: Mapping[Key, Side], case: Case, reference: Key, candidate: Key) -> Iterator[Pairing]:
    if reference != candidate and reference in sides and candidate in sides:
        cell = {"topology": candidate[0], "frame": case.frame.name, "factors": case.factors}
        subject = Subject.model_validate(cell | {"reference": reference[2], "candidate": candidate[2]})
        yield subject, sides[reference], sides[candidate]


def _costs_of(
    field: str, sides: Mapping[Key, Side], tried: Sequence[tuple[Key, Case]], looks: int
) -> Iterator[Comparison]:
    """Each cell that has a way of watching the node on, against the same cell without it."""
    for key, case in tried:
        if getattr(case, field) and not case.searches:
            without = case.model_copy(update={field: DIMENSIONS[field].off})
            for pairing in _pairing(sides, case, (key[0], without.name, key[2]), key):
                yield from compare(*pairing, looks)


def find_sides(run: Run) -> dict[Key, Side]:
    """For each cell that was tried or has a damaged file."""
    campaign, attempts = run.record.campaign, attempts_by_cell(run)
    further, damaged = run.further_rounds(), run.damaged_cells()
    cases = {key: case for key, case in planned_cells(campaign).items() if key in attempts or key in damaged}
    sides = {}
    for _, group in itertools.groupby(cases, lambda key: key[:2]):
        compared = {key: attempts.get(key, []) for key in group}
        count = block_count(compared.values()) if campaign.samples_blocks else 0
        for key, own in compared.items():
            evidence = replace(
                Evidence.of(own, campaign.duration_s),
                planned_rounds=further.get(key, campaign.repetitions),
                has_damage=key in damaged,
                replays=campaign.replays(cases[key]),
            )
            sides[key] = Side.of(evidence, count)
    return sides


def cell_rounds(side: Side) -> CellRounds:
    return CellRounds(
        **dict(side.evidence.attempts[0].place),
        rounds_us={metric.name: side.values(metric) for metric in TIMES},
        blocks_us={} if side.is_busy else side.blocks_us,
    )


def by_stream(campaign: Campaign, pairing: Pairing) -> list[Pairing]:
    """Each named stream alone, with both its directions."""
    subject, reference, candidate = pairing
    return [
        (
            subject.model_copy(update={"factors": subject.factors | {STREAM: it.name}}),
            reference.of_only(own),
            candidate.of_only(own),
        )
        for it in campaign.streams
        for own in [StreamChoice(streams=(it.name,))]
    ]


def _stream_rounds(side: Side) -> Iterator[StreamRounds]:
    for stream in (it.first for it in side.evidence.streams):
        if stream.name or stream.tenant:
            own = side.of_only(StreamChoice(stream.direction, (stream.name,) if stream.name else (), stream.tenant))
            rounds = cell_rounds(own)
            factors = rounds.factors | {STREAM: stream.way}
            yield StreamRounds(**dict(rounds) | {"factors": factors}, figures=cell_figures(own.evidence))


def summarise(
    run: Run, sides: Mapping[Key, Side] | None = None, limits: Sequence[str] = (), overloads: bool = False
) -> Summary:
    """`limits` are those of the lab, and one that `overloads` loses frames by design. They bear only on caveats."""
    campaign, sides = run.record.campaign, sides or find_sides(run)
    floor_us, looks = worse_direction(run.calibrations, "latency"), len(campaign.looks)
    tried = [(key, case) for key, case in planned_cells(campaign).items() if key in sides and sides[key].every_round]
    searches = [build_search_cell(sides[key].evidence) for key, case in tried if case.searches and sides[key].rounds]
    cells: dict[Key, Cell] = {}
    budgets: list[Check] = []
    for key in (key for key, case in tried if not case.searches):
        cells[key] = build_cell(sides[key].evidence, cell_rounds(sides[key]), floor_us)
        budgets += judge_budgets(cells[key], sides[key].evidence)

    profiles = [it for key, case in tried for it in _pairing(sides, case, (*key[:2], campaign.profiles[0].name), key)]
    shares = [found for pairing in profiles for found in compare_shares(*pairing, looks)]
    comparisons = [found for pairing in profiles for found in compare(*pairing, looks)]
    control, environment = judge_control(campaign, comparisons), describe_environment(run)
    checks = judge_gates(campaign, sides, run.record.accepted)
    further = run.further_rounds()
    planned = len(planned_slots(campaign, further)) if further else campaign.trial_count
    caveats = [
        *about_lab(run, planned, control),
        *about_figures(run, list(cells.values()), searches, overloads),
        *limits,
        *about_method(run, control, checks, environment),
    ]
    return Summary(
        format=FORMAT,
        campaign=campaign.name,
        started=run.record.started,
        label=run.record.label,
        planned_trials=planned,
        valid_trials=sum(cell.valid_trials for cell in cells.values()) + sum(cell.rounds for cell in searches),
        trial_files=len(run.trials) + sum(name.startswith("trials/") for name in run.damaged),
        caveats=tuple(dict.fromkeys(caveats)),
        floor=Floor(loop=run.calibrations[0].loop, latency_us=floor_us) if floor_us else None,
        cells=tuple(cells.values()),
        searches=tuple(searches),
        comparisons=tuple(comparisons),
        loss_comparisons=tuple(it for it in shares if it.metric == "loss"),
        share_comparisons=tuple(it for it in shares if it.metric != "loss"),
        stream_comparisons=tuple(
            found for whole in profiles for pairing in by_stream(campaign, whole) for found in compare(*pairing, looks)
        ),
        stream_rounds=tuple(it for key in cells for it in _stream_rounds(sides[key])),
        sweeps=tuple(find_sweeps(campaign, sides, cells, checks)),
        control=control,
        knob_effects=tuple(rank_knobs(run, comparisons)),
        sampling_costs=tuple(_costs_of("sampling_s", sides, tried, looks)),
        tracing_costs=tuple(_costs_of("trace", sides, tried, looks)),
        causes=rank_causes(run),
        gates=tuple(checks),
        budgets=tuple(budgets),
        environment=environment,
    )
