"""From evidence to an audit."""

from vcpe.audit import knobs
from vcpe.audit.checks import CHECKS, Check
from vcpe.audit.evidence import Evidence
from vcpe.audit.observe import observe_host, observe_node
from vcpe.audit.platform import read_platform
from vcpe.audit.records import UNKNOWN, Audit, CheckState, KnobState, SharedCore
from vcpe.campaign.profiles import Profile
from vcpe.errors import AuditError
from vcpe.lab.host import Host
from vcpe.lab.survey import Survey

_BOOT_UNTOUCHED = "this inventory leaves the machine's kernel and boot parameters alone"


def take_audit(host: Host, survey: Survey, profile: Profile, no_hugepages_because: str | None) -> Audit:
    strangers = profile.as_found or not survey.local
    seen = observe_node(host, strangers) if survey.declared.is_node else observe_host(host)
    return judge(Evidence(survey, profile, seen, no_hugepages_because), read_platform(host, survey))


def judge(evidence: Evidence, platform: dict[str, str]) -> Audit:
    survey, seen = evidence.survey, evidence.seen
    rules = (*knobs.DATAPATH_RULES, *knobs.HOST_RULES)
    if not survey.declared.is_node:
        rules = tuple(rule for rule in knobs.HOST_RULES if rule is not knobs.iommu)
    vcpus = [task for router in seen.routers for task in router.vcpus]
    return Audit(
        node=survey.declared.name,
        profile=evidence.profile.name,
        datapath=seen.switch.datapath if seen.switch else None,
        runtime="qemu" if vcpus else "namespace" if seen.routers else None,
        emulated=any(task.name.endswith("/TCG") for task in vcpus),
        local=survey.local,
        router=_shown(knobs.router(evidence).value) if seen.routers else None,
        knobs=tuple(_judge_knob(evidence, rule) for rule in rules),
        checks=tuple(_judge_check(evidence, check) for check in CHECKS if check.applies(evidence)),
        shared_cores=_shared_cores(evidence),
        port_types={name: port.type for name, port in seen.switch.ports.items()} if seen.switch else {},
        host=survey.facts,
        platform=platform,
        versions=(seen.switch.versions if seen.switch else {})
        | ({"QEMU": seen.qemu_version} if seen.qemu_version else {}),
    )


def _shown(value: str | bool | None) -> str:
    return UNKNOWN if value is None else value if isinstance(value, str) else "on" if value else "off"


def _judge_knob(evidence: Evidence, rule: knobs.Rule) -> KnobState:
    reading, wanted = rule(evidence), getattr(evidence.profile.knobs, rule.__name__)
    excuse = _BOOT_UNTOUCHED if evidence.survey.local and rule in knobs.HOST_RULES else reading.excuse
    knob = KnobState(
        name=rule.__name__,
        wanted="as found" if evidence.profile.as_found else _shown(wanted),
        found=_shown(reading.value) + (f" ({reading.detail})" if reading.detail else ""),
        state="applied",
    )
    if reading.value is None:
        return knob.model_copy(update={"state": "unknown"})
    if evidence.profile.as_found:
        return knob.model_copy(update={"state": "recorded"})
    if reading.value == wanted:
        return knob
    return knob.model_copy(update={"state": "unavailable" if excuse else "failed", "reason": excuse})


def _judge_check(evidence: Evidence, check: Check) -> CheckState:
    name, findings = check.find.__name__, check.find(evidence)
    if findings is None:
        return CheckState(name=name, state="unknown")
    if evidence.profile.as_found:
        return CheckState(name=name, state="recorded", findings=tuple(findings))
    return CheckState(name=name, state="failed" if findings else "passed", findings=tuple(findings))


def _shared_cores(evidence: Evidence) -> tuple[SharedCore, ...]:
    survey = evidence.survey
    users = {survey.placement(evidence.profile.knobs).tester: ["tester"]} if survey.local else {}
    for name, tasks in evidence.workers.items():
        for cpu in sorted({task.cpus[0] for task in tasks if len(task.cpus) == 1}):
            users.setdefault(cpu, []).append(name)
    return tuple(SharedCore(cpu=cpu, users=tuple(names)) for cpu, names in sorted(users.items()) if len(names) > 1)


def require_passed(audit: Audit) -> None:
    if not (lines := audit.failures()):
        return
    if audit.datapath is None and any(knob.name == "datapath" for knob in audit.knobs):
        mend = 'No lab runs there. "vcpe up" applies the profile and starts one.'
    else:
        mend = 'If the lab was changed by hand, run "vcpe down" and start again. "--ignore-audit" measures it as it is.'
    raise AuditError("\n".join([*lines, mend]))


def describe(audit: Audit) -> list[tuple[str, str]]:
    """A state and a sentence for each knob and check."""
    lines: list[tuple[str, str]] = []
    for knob in audit.knobs:
        wanted = f"; wanted {knob.wanted}" * (knob.state in ("failed", "unavailable"))
        lines.append((knob.state, f"{knob.name}: {knob.found}{wanted}{f', but {knob.reason}' * bool(knob.reason)}"))
    for check in audit.checks:
        lines += [(check.state, f"{check.name}: {finding}") for finding in check.findings] or [
            (check.state, check.name)
        ]
    return lines
