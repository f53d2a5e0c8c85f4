"""An audit in words, with each finding once."""

from collections.abc import Iterator

from vcpe.cpus.lists import cpu_list
from vcpe.records.audit import Audit, CpuRoles
from vcpe.text import listed, printable


def _roles(roles: CpuRoles) -> str:
    by = f", by {listed(roles.isolated_by)}" if roles.isolated_by else ""
    quiet = f"CPU {cpu_list(roles.isolated_cpus)} quiet{by}" if roles.isolated_cpus else "no CPU quiet"
    jobs = {"PMDs": roles.pmd_cpus, "VNFs": roles.vnf_cpus}
    return "; ".join([quiet, *(f"{name} on CPU {cpu_list(cpus)}" for name, cpus in jobs.items() if cpus)])


def _lines(audit: Audit) -> Iterator[tuple[str, str]]:
    if audit.intent and audit.host.known:
        yield "intent", _roles(audit.intent)
    for piece in audit.advice:
        yield from ((piece.severity, f"{piece.rule}: {finding}") for finding in piece.text.split("\n"))
    for knob in audit.knobs:
        wanted = f"; wanted {knob.wanted}" * (knob.state in ("failed", "unavailable"))
        yield knob.state, f"{knob.name}: {knob.found}{wanted}{f', but {knob.reason}' * bool(knob.reason)}"
    advised = {piece.rule for piece in audit.advice}
    for check in (it for it in audit.checks if it.name not in advised and it.state != "unknown"):
        nothing = check.name + ": nothing found" * (check.state == "recorded")
        yield from ((check.state, it) for it in [f"{check.name}: {finding}" for finding in check.findings] or [nothing])
    if unread := [check.name for check in audit.checks if check.state == "unknown"]:
        yield "unknown", f"there is too little evidence for {listed(unread)}"
    yield from (("", f"{name}: {value}") for name, value in (audit.shown_platform | audit.versions).items())


def describe(audit: Audit) -> list[tuple[str, str]]:
    """A state and a sentence for each. The platform's facts have no state."""
    return [(state, printable(sentence)) for state, sentence in _lines(audit)]
