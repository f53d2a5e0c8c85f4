"""A gate's checks in words."""

from collections import Counter
from collections.abc import Sequence

from vcpe.analysis.answers import Check
from vcpe.report.wording import case, compared_text, metric_text, ratio
from vcpe.text import listed, significant


def counts_text(checks: Sequence[Check]) -> str:
    states = Counter(check.state for check in checks)
    return listed(f"{states[it]:,} {it}" for it in ("failed", "undecided", "passed", "skipped") if states[it])


def limit_text(check: Check) -> str:
    if check.kind == "max":
        return f"{check.limit:,.10g} {'%' if check.metric == 'loss' else 'µs'}"
    return f"{check.limit:g} × {'the reference' if check.kind == 'max_ratio' else 'the accepted run'}"


def value_text(check: Check) -> str:
    if check.value is None:
        return ""
    if check.low is None or check.high is None:
        return f"{significant(check.value)} {'%' if check.metric == 'loss' else 'µs'}"
    return f"{ratio(check.value)} ({ratio(check.low)}–{ratio(check.high)})"


def state_text(check: Check) -> str:
    return check.state + ", pointing to failure" * check.points_to_failure


def subject_text(check: Check) -> str:
    if check.metric == "loss" and check.value:
        return f"loss {check.stream}"
    return metric_text(check.metric) if check.kind == "max" else compared_text(check.metric)


def check_text(check: Check) -> str:
    cell = f"gate {check.gate}: {check.profile}, {check.topology}, {case(check)}: {check.metric}"
    stream = f" {check.stream}" if check.metric == "loss" and check.value else ""
    found = f" is {value_text(check)}{stream}, and its limit is" if check.value is not None else " has a limit of"
    return f"{cell}{found} {limit_text(check)}{f'; {check.reason}' if check.reason else ''}."
