"""A gate's checks in words."""

from collections import Counter
from collections.abc import Sequence

from vcpe.analysis.answers import Check
from vcpe.report.wording import case, compared_text, ratio
from vcpe.spec.campaign import DIRECTIONS
from vcpe.spec.metrics import SYMBOLS
from vcpe.text import listed


def counts_text(checks: Sequence[Check]) -> str:
    states = Counter(check.state for check in checks)
    return listed(f"{states[it]:,} {it}" for it in ("failed", "undecided", "passed", "skipped") if states[it])


def limit_text(check: Check) -> str:
    least = "at least " * (check.sign < 0)
    if check.is_absolute:
        return f"{least}{check.limit:,.10g} {SYMBOLS[check.measure.unit]}".rstrip()
    return f"{least}{check.limit:g} × {'the accepted run' if check.kind == 'max_slowdown' else 'the reference'}"


def value_text(check: Check) -> str:
    if check.value is None:
        return ""
    if check.low is None or check.high is None:
        return check.measure.text(check.value)
    return f"{ratio(check.value)} ({ratio(check.low)}–{ratio(check.high)})"


def state_text(check: Check) -> str:
    return check.state + ", pointing to failure" * check.points_to_failure


def _stream_text(check: Check) -> str:
    """Which stream the figure is of, where that is worth saying."""
    is_off = check.value not in (None, check.measure.ideal)
    if is_off and (check.stream or "").endswith(tuple(f" {it}" for it in DIRECTIONS)):
        return f" of {check.stream}"
    if is_off and check.measure.is_share:
        return f" {check.stream}"
    return (f" of {listed(check.streams)}" if check.streams else "") + f" {check.direction}" * bool(check.direction)


def subject_text(check: Check) -> str:
    return (check.measure.title if check.is_absolute else compared_text(check.metric)) + _stream_text(check)


def check_text(check: Check) -> str:
    cell = f"gate {check.gate}: {check.profile}, {check.topology}, {case(check)}: {check.metric}"
    stream = _stream_text(check)
    found = f"{stream} has a limit of" if check.value is None else f" is {value_text(check)}{stream}, and its limit is"
    return f"{cell}{found} {limit_text(check)}{f'; {check.reason}' if check.reason else ''}."
