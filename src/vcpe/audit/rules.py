"""Judging each knob of a profile against what was observed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from vcpe.audit.observe import Datapath, Observation
from vcpe.errors import AuditError
from vcpe.lab.facts import Facts
from vcpe.lab.layout import Layout
from vcpe.model import Model

State = Literal["applied", "unavailable", "failed"]

_BOOT_UNTOUCHED = "this inventory leaves the machine's kernel and boot parameters alone"


class KnobState(Model):
    name: str
    wanted: str
    found: str
    state: State
    reason: str | None = None


class SharedCore(Model):
    cpu: int
    users: tuple[str, ...]


class Audit(Model):
    node: str
    datapath: Datapath
    runtime: Literal["namespace", "qemu", "openstack"]
    router: str
    knobs: tuple[KnobState, ...]
    shared_cores: tuple[SharedCore, ...]
    port_types: dict[str, str]
    host: Facts
    versions: dict[str, str]


@dataclass(frozen=True)
class Evidence:
    layout: Layout
    facts: Facts
    seen: Observation


@dataclass(frozen=True)
class Reading:
    """What a knob was found to be, and the reason if it cannot be otherwise here."""

    value: str | bool
    detail: str = ""
    excuse: str | None = None


def _datapath(evidence: Evidence) -> Reading:
    stands_in = evidence.layout.profile.knobs.datapath == "kernel" and evidence.seen.datapath == "userspace"
    excuse = "the kernel has no Open vSwitch module" if stands_in and not evidence.facts.kernel_datapath else None
    return Reading(evidence.seen.datapath, excuse=excuse)


def _router(evidence: Evidence) -> Reading:
    """A Linux router that does not forward is still one: the probe finds that, and says where."""
    kinds = {
        "linux" if process is None else "dpdk" if process.uses_dpdk else "unknown"
        for process in evidence.seen.routers.values()
    }
    return Reading(" and ".join(sorted(kinds)))


def _workers(seen: Observation) -> dict[str, tuple[int, ...]]:
    """The CPUs of each thread that moves frames. The kernel's datapath and routers have none."""
    workers = {name: process.threads[0].cpus for name, process in seen.routers.items() if process}
    if seen.datapath == "userspace":
        return {"switch": seen.switch.threads[0].cpus, **workers}
    pollers = {thread.name: thread.cpus for thread in seen.switch.threads if thread.name.startswith("pmd-")}
    if seen.datapath == "dpdk":
        return {"switch": tuple(sorted({cpu for cpus in pollers.values() for cpu in cpus})), **workers}
    return workers


def _pinning(evidence: Evidence) -> Reading:
    workers = _workers(evidence.seen)
    if not workers:
        return Reading(False, excuse="the kernel forwards every frame, so there is no thread to pin")
    detail = "; ".join(f"{name} on CPU {','.join(map(str, cpus)) or 'none'}" for name, cpus in workers.items())
    if len(evidence.facts.cpus) == 1:
        return Reading(False, detail, "the machine has one CPU")
    switch = evidence.layout.switch
    planned = {router.name: router.cpu for router in evidence.layout.routers} | {"switch": switch.worker_cpu}
    if all(cpus == (planned[name],) for name, cpus in workers.items()):
        return Reading(True, detail)
    return Reading(False if all(len(cpus) > 1 for cpus in workers.values()) else "not as planned", detail)


def _hugepages(evidence: Evidence) -> Reading:
    users = [process for process in evidence.seen.routers.values() if process]
    users += [evidence.seen.switch] * (evidence.seen.datapath == "dpdk")
    if not users:
        return Reading(False, excuse="nothing in this profile runs on DPDK")
    backed = [process.hugepage_kb > 0 for process in users]
    if not any(backed):
        return Reading(False, excuse=evidence.layout.no_hugepages_because)
    detail = f"{sum(process.hugepage_kb for process in users) // 1024} MB mapped"
    return Reading(all(backed) or "partly", detail)


def _realtime_kernel(evidence: Evidence) -> Reading:
    return Reading(evidence.facts.realtime, evidence.facts.kernel, _BOOT_UNTOUCHED)


def _isolation(evidence: Evidence) -> Reading:
    used = {cpu for cpus in _workers(evidence.seen).values() for cpu in cpus}
    return Reading(bool(used) and used <= set(evidence.facts.isolated_cpus), excuse=_BOOT_UNTOUCHED)


RULES: dict[str, Callable[[Evidence], Reading]] = {
    "datapath": _datapath,
    "router": _router,
    "pinning": _pinning,
    "hugepages": _hugepages,
    "realtime_kernel": _realtime_kernel,
    "isolation": _isolation,
}


def _shown(value: str | bool) -> str:
    return value if isinstance(value, str) else "on" if value else "off"


def _judge(name: str, wanted: str | bool, reading: Reading) -> KnobState:
    state: State = "applied" if reading.value == wanted else "unavailable" if reading.excuse else "failed"
    return KnobState(
        name=name,
        wanted=_shown(wanted),
        found=_shown(reading.value) + (f" ({reading.detail})" if reading.detail else ""),
        state=state,
        reason=reading.excuse if state == "unavailable" else None,
    )


def _shared_cores(seen: Observation, tester_cpu: int | None) -> tuple[SharedCore, ...]:
    users: dict[int, list[str]] = {} if tester_cpu is None else {tester_cpu: ["tester"]}
    for name, cpus in _workers(seen).items():
        if len(cpus) == 1:
            users.setdefault(cpus[0], []).append(name)
    return tuple(SharedCore(cpu=cpu, users=tuple(names)) for cpu, names in sorted(users.items()) if len(names) > 1)


def judge(node: str, evidence: Evidence, tester_cpu: int | None) -> Audit:
    """`tester_cpu` is None when the tester runs on another machine."""
    knobs = evidence.layout.profile.knobs
    return Audit(
        node=node,
        datapath=evidence.seen.datapath,
        runtime="namespace",
        router=str(_router(evidence).value),
        knobs=tuple(_judge(name, wanted, RULES[name](evidence)) for name, wanted in knobs),
        shared_cores=_shared_cores(evidence.seen, tester_cpu),
        port_types=evidence.seen.port_types,
        host=evidence.facts,
        versions=evidence.seen.versions,
    )


def require_passed(audit: Audit) -> None:
    lines = [
        f"{audit.node}: {knob.name} should be {knob.wanted}, but is {knob.found}."
        for knob in audit.knobs
        if knob.state == "failed"
    ]
    if lines:
        raise AuditError("\n".join([*lines, 'If the lab was changed by hand, run "vcpe down" and start again.']))
