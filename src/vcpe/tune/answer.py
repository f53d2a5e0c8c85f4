"""A search's answer in words, the same for the terminal and the page."""

from collections.abc import Iterator, Sequence

from vcpe.report.sla import Line
from vcpe.report.tables import Table
from vcpe.report.wording import MISSING, cpus_text
from vcpe.spec.levels import Level
from vcpe.text import at_most, counted, listed, significant
from vcpe.tune import race
from vcpe.tune.entries import Candidate
from vcpe.tune.lineup import Lineup
from vcpe.tune.outcome import Capacity, TuneResult

_NAMES_TOLD = 4
_STATES = {"passed": "not confirmed", "open": "left open", "refused": "no room"}


def amount(level: Level) -> str:
    if level.axis == "tenants":
        return counted(int(level.value or 0), "tenant")
    return level.text + f" of {level.axis.removesuffix(' rate')}" * (level.axis != "rate")


def title(it: Candidate) -> str:
    return f"{it.name} with {amount(it.level)}" if it.level else it.name


def _names(candidates: Sequence[Candidate]) -> str:
    return listed(at_most(map(title, candidates), _NAMES_TOLD))


def _cost(it: Candidate) -> str:
    busy = "Its CPU time was not measured" if it.cpus is None else f"It keeps {cpus_text(it.cpus)} CPUs busy"
    watts = f", with the node's CPUs at {it.newest.watts:,.0f} W" if it.newest.watts else ""
    return f"{busy}{watts}, and reserves {it.newest.reserved_cpus or 'none'}."


def _capacity(it: Capacity) -> Line:
    at_next = f"At {amount(it.next)}, {it.because}." if it.next else f"{it.because.capitalize()}."
    if not it.level:
        return Line(f"{it.name} is not shown to meet the SLA at all. {at_next}", "open" if it.at_least else "missed")
    gave_way = at_next if it.at_least or not it.next else f"What gave way first, at {amount(it.next)}: {it.because}."
    return Line(f"{it.name} holds {'at least ' * it.at_least}{amount(it.level)} within the SLA. {gave_way}", "met")


def _of_winner(lineup: Lineup, result: TuneResult, best: Candidate) -> Iterator[Line]:
    if not lineup.ladder:
        among = "" if result.is_complete else " so far"
        yield Line(f"The cheapest profile that meets the SLA{among} is {best.name}. {_cost(best)}", "met")
    else:
        yield Line(f"{title(best)} holds most. " * (len(result.capacities) > 1) + _cost(best))
    yield Line(f"Confirmed on {counted(best.confirmation.rounds, 'fresh round')}: {best.confirmation.gravest}.")
    unsettled = [it for it in result.candidates if it.state in ("open", "passed", "undecided") and not lineup.ladder]
    if cheaper := [it for it in unsettled if race.could_beat(it, best, lineup.rounds)]:
        yield Line(f"Cheaper, but undecided and so not passed: {_names(cheaper)}.", "open")


def _of_none(result: TuneResult) -> Iterator[Line]:
    is_settled = result.is_complete and all(it.state == "failed" for it in result.candidates)
    if not result.capacities:
        yield Line(f"No candidate {'meets' if is_settled else 'is shown to meet'} the SLA.", "missed")
    if (it := result.nearest) and not (is_settled and len(result.capacities) == 1):
        state = {"failed": "", "passed": ", which passed but is not confirmed"}.get(it.state, ", which is undecided")
        yield Line(f"The nearest is {title(it)}{state}: {it.newest.gravest}.")


def lines(lineup: Lineup, result: TuneResult) -> Iterator[Line]:
    yield from map(_capacity, sorted(result.capacities, key=lambda it: it.name != result.name)[:_NAMES_TOLD])
    yield from _of_winner(lineup, result, result.best) if result.best else _of_none(result)
    if untried := [it for it in result.candidates if it.state == "untried"]:
        share = f"{len(untried):,} of {counted(len(result.candidates), 'candidate')}"
        yield Line(f"Left untried, {share}: {_names(untried)}.", "open")
    if not result.is_complete:
        yield Line("The search has not ended. It goes on with --resume.", "open")


def _state(result: TuneResult, lineup: Lineup, it: Candidate) -> str:
    best = result.best
    if best and not lineup.ladder and it.state in ("open", "passed") and not race.could_beat(it, best, lineup.rounds):
        return "no cheaper"
    return "winner" if it is best else _STATES.get(it.state, it.state)


def table(lineup: Lineup, result: TuneResult) -> Table:
    """The cheapest first, or the lowest level."""

    def order(it: Candidate) -> tuple[object, ...]:
        return (it.name, it.level.value) if it.level else (it.cpus is None, it.cpus or 0, it.name)

    rows = [
        (
            *(title(it), _state(result, lineup, it), cpus_text(it.cpus)),
            *((str(own.reserved_cpus), f"{own.reserved_mb:,}") if own.rounds else (MISSING, MISSING)),
            significant(own.latency_us) if own.latency_us else MISSING,
            MISSING if own.share_of_limit is None else f"{100 * own.share_of_limit:,.0f} %",
            str(it.search.rounds) + f" + {it.confirmation.rounds}" * bool(it.confirmation.rounds),
            str(own.run) if own.rounds else "",
        )
        for it in sorted(result.candidates, key=order)
        for own in [it.newest]
    ]
    figure = next((it.search.figure for it in result.candidates if it.search.figure), "latency")
    headers = ("CPUs", "Reserved", "Memory, MB", f"{figure[0].upper()}{figure[1:]}, µs", "Of a limit", "Rounds")
    return Table(("Candidate", "State", *headers, "Run"), rows, range(2, 8))
