"""From evidence to an audit."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, get_args

from vcpe.audit import advice, cloud, knobs
from vcpe.audit.checks import CHECKS, AuditCheck
from vcpe.audit.costs import find_costs
from vcpe.audit.evidence import AuditEvidence
from vcpe.audit.intent import Intent, plan_intent
from vcpe.audit.observe import Observation, observe_cloud_node, observe_host, observe_node
from vcpe.audit.platform import read_platform
from vcpe.errors import AuditError
from vcpe.host import hugepages
from vcpe.host.shell import Host
from vcpe.node.machine import Machine
from vcpe.records.audit import Audit, CheckState, Datapath, KnobState, ServerView, SharedCore, Worker
from vcpe.spec.host_vars import RuntimeName
from vcpe.spec.profiles import SWITCH_KNOBS, Knobs, Profile, datapaths_of
from vcpe.text import UNKNOWN, counted

_BOOT_UNTOUCHED = "this inventory leaves the machine's kernel and boot parameters alone"
_SUBJECTS = {"tasks", "switch", "pmds", "vcpus"}


class _Auditor(NamedTuple):
    observe: Callable[[Host, Observation, Intent], Observation]
    rules: tuple[knobs.Rule, ...]  # for the datapath's knobs


_ON_OWN_SWITCH = _Auditor(observe_node, knobs.DATAPATH_RULES)
AUDITORS: dict[RuntimeName, _Auditor] = {
    "namespace": _ON_OWN_SWITCH,
    "qemu": _ON_OWN_SWITCH,
    "openstack": _Auditor(observe_cloud_node, cloud.DATAPATH_RULES),
}


def take_audit(host: Host, machine: Machine, profile: Profile, servers: Sequence[ServerView]) -> Audit:
    intent = plan_intent(machine, profile, len(servers))
    seen = Observation(machine.facts, ports=machine.ports, servers=tuple(servers))
    if machine.vars.reachable:
        seen = AUDITORS[intent.runtime].observe(host, seen, intent) if intent.is_node else observe_host(host, seen)
        platform = read_platform(host, machine.facts, machine.cabled or machine.nics)
        seen = replace(seen, no_hugepages_because=hugepages.last_refusal(host), platform=platform)
    return judge(intent, seen)


def judge(intent: Intent, seen: Observation) -> Audit:
    evidence = AuditEvidence(intent, seen)
    of_datapath = {rule.__name__: rule for rule in AUDITORS[intent.runtime].rules}
    rules = (*of_datapath.values(), *knobs.HOST_RULES)
    if not intent.is_node:
        rules = tuple(rule for rule in knobs.HOST_RULES if rule is not knobs.iommu)
    vcpus = [task for router in seen.routers for task in router.vcpus]
    datapath = of_datapath["datapath"](evidence).value
    checks = tuple(filter(None, (_judge_check(evidence, it) for it in (*CHECKS, *advice.CHECKS, *cloud.CHECKS))))
    return Audit(
        node=intent.host,
        profile=intent.profile.name,
        datapath=next((kind for kind in get_args(Datapath) if kind == datapath), None),
        runtime="openstack" if seen.servers else "qemu" if vcpus else "namespace" if seen.routers else None,
        emulated=any(task.name.endswith("/TCG") for task in vcpus),
        local=intent.local,
        is_lab=bool(seen.servers or (seen.switch and seen.switch.ours)),
        router=_shown(of_datapath["router"](evidence).value) if seen.routers or seen.servers else None,
        knobs=(*(_judge_knob(evidence, rule) for rule in rules), *_judge_switch(evidence)),
        checks=checks,
        intent=evidence.roles,
        advice=advice.advise(evidence, checks),
        shared_cores=_shared_cores(evidence),
        workers=tuple(
            Worker(of=name, pid=task.pid, tid=task.tid, cpus=task.cpus)
            for name, tasks in evidence.workers.items()
            for task in tasks
        ),
        costs=None if seen.lacks else find_costs(evidence),
        port_types={name: port.type for name, port in seen.switch.ports.items()} if seen.switch else {},
        servers=tuple(server.redacted() for server in seen.servers),
        host=seen.facts,
        platform=seen.platform,
        versions=(seen.switch.versions if seen.switch else {})
        | ({"QEMU": seen.qemu_version} if seen.qemu_version else {}),
    )


def _shown(value: object) -> str:
    return UNKNOWN if value is None else ("on" if value else "off") if isinstance(value, bool) else str(value)


def _judge_knob(evidence: AuditEvidence, rule: knobs.Rule) -> KnobState:
    of_host, wanted = rule in knobs.HOST_RULES, getattr(evidence.wanted, rule.__name__)
    is_unread = (of_host and not evidence.seen.facts.known) or evidence.seen.lacks.intersection(
        knobs.NEEDS.get(rule, ())
    )
    reading = knobs.Reading(None) if is_unread else rule(evidence)
    reason = _BOOT_UNTOUCHED if evidence.intent.local and of_host else reading.reason
    unjudged = evidence.intent.unjudged if of_host else evidence.intent.profile.as_found
    knob = KnobState(
        name=rule.__name__,
        wanted="as found" if unjudged else _shown(wanted),
        found=_shown(reading.value) + (f" ({reading.detail})" if reading.detail else ""),
        state="applied",
    )
    if reading.value is None:
        return knob.model_copy(update={"state": "unknown"})
    if unjudged:
        return knob.model_copy(update={"state": "recorded"})
    if reading.value == wanted:
        return knob
    return knob.model_copy(update={"state": "unavailable" if reason else "failed", "reason": reason})


def _judge_switch(evidence: AuditEvidence) -> Iterator[KnobState]:
    """A knob is listed where the profile turns it, or where the switch has it turned."""
    switch, turned, defaults = evidence.seen.switch, evidence.wanted.tuned, Knobs().plain()
    for name in SWITCH_KNOBS if evidence.intent.is_node else ():
        found = getattr(switch.effects, name) if switch and switch.datapath in datapaths_of(name) else None
        if name in turned or (defaults[name] is not None and found not in (None, defaults[name])):
            wanted = turned.get(name, defaults[name])
            # A knob that cannot be read back would be measured under a name that it may not have.
            state = "recorded" if evidence.intent.unjudged else "applied" if found == wanted else "failed"
            shown = "as found" if evidence.intent.unjudged else _shown(wanted)
            yield KnobState.model_validate({"name": name, "wanted": shown, "found": _shown(found), "state": state})


def _judge_check(evidence: AuditEvidence, check: AuditCheck) -> CheckState | None:
    """None, where it is known to have no subject."""
    name, lacks = check.find.__name__, evidence.seen.lacks.intersection(check.needs)
    if not check.applies(evidence):
        return CheckState(name=name, state="unknown") if lacks & _SUBJECTS else None
    findings = check.find(evidence)
    if findings is None or (lacks and not findings):
        return CheckState(name=name, state="unknown")
    if evidence.intent.profile.as_found if check in cloud.CHECKS else evidence.intent.unjudged:
        return CheckState(name=name, state="recorded", findings=tuple(findings))
    return CheckState(name=name, state="failed" if findings else "passed", findings=tuple(findings))


def _shared_cores(evidence: AuditEvidence) -> tuple[SharedCore, ...]:
    users = {} if (tester_cpu := evidence.intent.tester_cpu) is None else {tester_cpu: ["tester"]}
    for name, tasks in evidence.workers.items():
        for cpu in sorted({task.cpus[0] for task in tasks if len(task.cpus) == 1}):
            users.setdefault(cpu, []).append(name)
    return tuple(SharedCore(cpu=cpu, users=tuple(names)) for cpu, names in sorted(users.items()) if len(names) > 1)


def _fix_for(audit: Audit) -> str:
    """Of one that failed. A server that carries no lab of ours may be in production, where none must be built."""
    if audit.is_lab:
        return 'If the lab was changed by hand, run "vcpe down" and start again. "--ignore-audit" measures it as it is.'
    if audit.local or audit.host.boot_value("vcpe.tuning"):
        return 'No lab runs there. "vcpe up" applies the profile and starts one.'
    return (
        f"{audit.node} is not as the profile {audit.profile} says, and carries no lab of vcpe's. For advice on a host "
        "that others built, give it lab_profile: as-found."
    )


def require_passed(audit: Audit, is_shown: bool = False) -> None:
    """The findings of an audit that was shown are not told again."""
    if lines := audit.failures():
        lines = [f"{audit.node}: the audit failed, with {counted(len(lines), 'finding')}."] if is_shown else lines
        raise AuditError("\n".join([*lines, _fix_for(audit)]))
