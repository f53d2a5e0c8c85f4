"""Whether a host can carry a lab. Nothing here changes it."""

from typing import Literal

from vcpe.host import hugepages, ledger, lock
from vcpe.host.shell import Host, words
from vcpe.model import Model
from vcpe.node.machine import Machine
from vcpe.node.placement import place
from vcpe.records.facts import Facts
from vcpe.text import counted

SUPPORTED_RELEASES = ("12", "13")
NEEDS_ROOT = "the lab needs root, and this user cannot get it. Run as root, or as a user who may use sudo."


class Diagnosis(Model):
    subject: str
    state: Literal["ok", "limited", "blocked"]
    detail: str


def check_distribution(facts: Facts) -> Diagnosis:
    if facts.distribution_id == "debian" and facts.release in SUPPORTED_RELEASES:
        return Diagnosis(subject="distribution", state="ok", detail=facts.distribution)
    detail = f"{facts.distribution} is not supported. Use Debian {' or '.join(SUPPORTED_RELEASES)}."
    return Diagnosis(subject="distribution", state="blocked", detail=detail)


def require_privileges(host: Host) -> None:
    if not host.succeeds('[ "$(id -u)" = 0 ]'):
        raise host.error(NEEDS_ROOT)
    if not host.succeeds("unshare --net --mount sh -ec 'setpriv --dump | grep -q \"bounding.*net_admin\"'"):
        raise host.error(
            "root here may not create and configure network namespaces. "
            "In a container, add CAP_SYS_ADMIN and CAP_NET_ADMIN, or make it privileged."
        )


def describe_privileges(refusal: str, sudo_asks: bool) -> Diagnosis:
    detail = "sudo will ask for your password, once" if sudo_asks else refusal or "root, with network namespaces"
    return Diagnosis(subject="privileges", state="blocked" if refusal and not sudo_asks else "ok", detail=detail)


def check_capabilities(host: Host, machine: Machine) -> list[Diagnosis]:
    """What limits a result without ruling one out, and whether the lab is free."""
    facts = machine.facts
    findings = [_datapath(facts), _kvm(facts)] if machine.vars.is_node else []
    findings += [_hugepages(host, facts), _cores(facts), _kernel(facts)] if machine.local else []
    return [*findings, _lab(host)]


def _finding(subject: str, ok: bool, if_ok: str, if_limited: str) -> Diagnosis:
    return Diagnosis(subject=subject, state="ok" if ok else "limited", detail=if_ok if ok else if_limited)


def _datapath(facts: Facts) -> Diagnosis:
    return _finding(
        "kernel datapath",
        facts.kernel_datapath,
        "the kernel has Open vSwitch's module",
        "no openvswitch module, so the slower userspace datapath stands in. Debian's own kernels have it.",
    )


def _hugepages(host: Host, facts: Facts) -> Diagnosis:
    pool = hugepages.pool_path(place(facts.usable_cpus).numa_node)
    return _finding(
        "hugepages",
        host.succeeds(f"[ -e {words(pool)} ] && findmnt -no OPTIONS -T {words(pool)} | tail -1 | grep -q ^rw"),
        "the pool of 2 MB pages can grow",
        f"{pool} is missing or read-only, so DPDK runs on ordinary pages. In a container, mount /sys writable.",
    )


def _cores(facts: Facts) -> Diagnosis:
    placement = place(facts.usable_cpus)
    return _finding(
        "cores",
        all(placement.has_own_core(router, 2) for router in range(2)),
        "the tester, the switch and two routers get a core each",
        f"with {counted(len(facts.usable_cpus), 'CPU')}, pollers share a core. Five cores give each its own.",
    )


def _kernel(facts: Facts) -> Diagnosis:
    lacks = ["no real-time kernel"] * (not facts.realtime) + ["no isolated cores"] * (not facts.isolated_cpus)
    return _finding(
        "kernel",
        not lacks,
        "real-time, with isolated cores",
        f"{' and '.join(lacks)}, so maxima will show the machine's own noise.",
    )


def _kvm(facts: Facts) -> Diagnosis:
    return _finding(
        "guests",
        facts.kvm,
        "KVM is usable",
        "no KVM, so routers in guests are emulated: that proves function, never latency. Turn on VT-x or AMD-V.",
    )


def _lab(host: Host) -> Diagnosis:
    if owner := lock.holder(host):
        return Diagnosis(subject="lab", state="blocked", detail=lock.busy_message(host, owner))
    if lock.is_transient(host):
        return Diagnosis(subject="lab", state="limited", detail='a killed run left its lab. Run "vcpe down".')
    return Diagnosis(subject="lab", state="ok", detail="up" if ledger.entries(host) else "down")
