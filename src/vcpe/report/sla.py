"""Whether the SLA is met, by whom and by what margin; and what to do next."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from vcpe.analysis.answers import Check
from vcpe.analysis.groups import grouped
from vcpe.analysis.summary import Summary
from vcpe.analysis.voice import BUDGETS, G114, G114_MS, Y1541
from vcpe.report.checks import limit_text, subject_text, value_text
from vcpe.report.wording import delay_text, place_text
from vcpe.spec.campaign import Campaign
from vcpe.spec.plan import Key
from vcpe.spec.profiles import NO_VCPE
from vcpe.text import counted, listed, significant

Tone = Literal["met", "missed", "open", "plain"]

_PROFILES_TOLD = 4
_WORDS = {"passed": "met by", "failed": "missed by", "undecided": "undecided for", "skipped": "not judged for"}


class Line(NamedTuple):
    text: str
    tone: Tone = "plain"


def share_of_limit(check: Check) -> float:
    """The share of its limit that the figure takes."""
    if check.value is None:
        return math.inf if check.state == "failed" else 0
    found, allowed = (check.value, check.limit)[:: check.sign]
    if check.is_absolute and check.guards and not check.measure.gains:
        found, allowed = (abs(it - check.measure.ideal) for it in (check.value, check.limit))
    return found / allowed if allowed else found and math.inf


def gravity(check: Check) -> tuple[bool, int, float]:
    """The gravest that was judged is highest, and of those the nearest to its limit or the furthest beyond."""
    return check.state != "skipped", check.severity, share_of_limit(check)


def _deciding(checks: Sequence[Check]) -> Check:
    return max(checks, key=gravity)


def _who(profile: str) -> str:
    """That an SLA is "met by no vCPE" would say the opposite."""
    return "the WAN" if profile == NO_VCPE else profile


def _by_profile(campaign: Campaign, checks: Sequence[Check]) -> dict[str, list[Check]]:
    found = grouped(checks, lambda check: check.profile)
    ordered = {it.name: found[it.name] for it in campaign.profiles if it.name in found} | found
    return {_who(name): own for name, own in ordered.items()}


def _standing(profiles: dict[str, list[Check]]) -> Line:
    states = {name: _deciding(own).state for name, own in profiles.items()}
    groups = {words: [name for name in states if states[name] == state] for state, words in _WORDS.items()}
    text = ", ".join(f"{words} {listed(names)}" for words, names in groups.items() if names)
    every = {check.state for own in profiles.values() for check in own}
    return Line(text, "missed" if "failed" in every else "met" if every == {"passed"} else "open")


def _margin(profile: str, checks: Sequence[Check]) -> str:
    check = _deciding(checks)
    figure = f"{subject_text(check)} ({place_text(check)})"
    found = f"{value_text(check)} against a limit of {limit_text(check)}"
    share = f"{sum(it.state == check.state for it in checks):,} of {counted(len(checks), 'check')}"
    if check.state == "passed":
        spare = f", with {math.floor(100 - 100 * share_of_limit(check))} % to spare" * (
            check.limit != check.measure.ideal
        )
        return f"{profile} comes closest to a limit in {figure}: {found}{spare}."
    if check.state == "failed":
        return f"{profile} fails {share}, worst in {figure}: {check.reason or found}."
    told = f"{found}, but {check.reason}" if check.value is not None else check.reason
    return f"{profile} is undecided in {share}{', pointing to failure' * check.points_to_failure}; in {figure}: {told}."


def judged_checks(campaign: Campaign, summary: Summary) -> Sequence[Check]:
    """The gates, or where there are none, the voice budgets of the profiles that the campaign lists."""
    names = {profile.name for profile in campaign.profiles if not profile.varies}
    return summary.gates if campaign.gates else [check for check in summary.budgets if check.profile in names]


def sla_lines(campaign: Campaign, summary: Summary) -> Iterator[Line]:
    profiles = _by_profile(campaign, judged_checks(campaign, summary))
    if not profiles:
        told = "The gates cover no cell." if campaign.gates else "The campaign sets no gate, and no frame was timed."
        yield Line(told, "open")
        return
    standing, tone = _standing(profiles)
    if not summary.gates:
        yield Line(f"The campaign sets no gate, so it has no SLA. The voice budgets are {standing}.", tone)
    elif skipped := [check for check in summary.gates if check.state == "skipped"]:
        reasons = listed(dict.fromkeys(check.reason for check in skipped))
        left_out = f"{len(skipped):,} of {counted(len(summary.gates), 'check')} could not be made"
        yield Line(f"SLA {standing}, as far as it was judged: {left_out}, because {reasons}.", tone)
    else:
        yield Line(f"SLA {standing}.", tone)
    judged = {name: own for name, own in profiles.items() if _deciding(own).state != "skipped"}
    gravest = sorted(judged, key=lambda name: -_deciding(judged[name]).severity)[:_PROFILES_TOLD]
    yield from (Line(_margin(name, judged[name])) for name in gravest)


def budget_words(summary: Summary, source: str) -> dict[Key, str]:
    """For each cell, against G.114 or Y.1541."""
    own = sorted((it for it in summary.budgets if BUDGETS[it.metric][1] == source), key=lambda it: it.severity)
    return {check.key: _WORDS[check.state].split()[0] for check in own}


def soak_lines(campaign: Campaign, summary: Summary) -> Iterator[Line]:
    checks = [check for check in summary.budgets if BUDGETS[check.metric][1] == G114 and campaign.interval_s]
    for profile, own in list(_by_profile(campaign, checks).items())[:_PROFILES_TOLD]:
        check = _deciding(own)
        word = {"passed": "is within", "failed": "is beyond"}.get(check.state, "is undecided against")
        share = f"{significant(100 * share_of_limit(check), 2)} % of it" if check.value else ""
        found = check.reason or f"its slowest frame took {delay_text(check.value or 0)}, which is {share}"
        yield Line(f"The soak of {profile} {word} {G114}'s {G114_MS} ms: {found}.")


def next_step(campaign: Campaign, summary: Summary) -> str:
    checks = judged_checks(campaign, summary)
    check = _deciding(checks) if checks else None
    if check and check.state == "failed":
        if check.measure.unit == "pps":
            return f"see in the report the rates of {check.profile}, and its audit"
        if check.metric in ("loss", "availability") or check.reason:
            return f"see in the report when and where {_who(check.profile)} lost its frames"
        return f"see in the report the worst frames of {_who(check.profile)}, and its audit"
    if summary.valid_trials < summary.planned_trials:
        return "finish the run with --resume"
    if any(cell.busy_trials for cell in summary.cells):
        return "end the machine's other load, and run again"
    if check and check.state == "undecided" and summary.gates:
        if check.needs_rounds:
            return f"raise the duration, or {'max_repetitions' if campaign.max_repetitions else 'the repetitions'}"
        return "remove the cause of the undecided checks, and run again"
    if not summary.gates:
        return f"write your SLA as gates in the campaign file; the budgets of {G114} and {Y1541} are for a whole path"
    if campaign.needs_accepted and any(it.state == "skipped" and it.kind == "max_slowdown" for it in checks):
        return "hold later runs against this one, as vcpe nightly and vcpe run --accepted do"
    return "nothing needs doing; vcpe nightly keeps watch"
