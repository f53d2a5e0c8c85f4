"""An audit as it is stored. docs/audit.md describes the rules."""

from typing import Literal

from vcpe.lab.facts import Facts
from vcpe.model import Model

Datapath = Literal["kernel", "userspace", "dpdk"]


class KnobState(Model):
    name: str
    wanted: str
    found: str
    state: Literal["applied", "unavailable", "failed", "recorded", "unknown"]
    reason: str | None = None


class CheckState(Model):
    name: str
    state: Literal["passed", "failed", "recorded", "unknown"]
    findings: tuple[str, ...] = ()


class SharedCore(Model):
    cpu: int
    users: tuple[str, ...]


class Worker(Model):
    """A thread that moves frames."""

    of: str  # "switch", or a router's name
    pid: int
    tid: int
    cpus: tuple[int, ...]


class Costs(Model):
    polled_cpus: int  # fully busy at any load
    isolated_cpus: int
    hugepages_mb: int
    resident_mb: int


class PortView(Model):
    name: str
    id: str
    status: str
    vif_type: str | None  # None where the cloud does not show it
    datapath_type: str | None


class ServerView(Model):
    """A router as Nova and Neutron tell of it."""

    name: str
    id: str
    status: str
    host: str | None
    domain: str | None  # libvirt's name for it
    router: str
    flavor: str
    vcpus: int
    extra_specs: dict[str, str]
    pinning: dict[int, int]
    numa_nodes: tuple[int, ...]
    page_kb: int | None
    ports: tuple[PortView, ...]


class Audit(Model):
    node: str
    profile: str
    datapath: Datapath | None = None  # None on the tester's host, or where no switch tells
    runtime: Literal["namespace", "qemu", "openstack"] | None = None
    emulated: bool = False
    local: bool  # the tester is on the same host, and no frame crosses a NIC
    router: str | None = None
    knobs: tuple[KnobState, ...]
    checks: tuple[CheckState, ...]
    shared_cores: tuple[SharedCore, ...] = ()
    workers: tuple[Worker, ...] = ()
    costs: Costs | None = None
    port_types: dict[str, str] = {}
    servers: tuple[ServerView, ...] = ()
    host: Facts
    platform: dict[str, str]
    versions: dict[str, str] = {}
    tester: "Audit | None" = None

    def failures(self) -> list[str]:
        knobs = [
            f"{knob.name} should be {knob.wanted}, but is {knob.found}."
            for knob in self.knobs
            if knob.state == "failed"
        ]
        findings = [finding for check in self.checks if check.state == "failed" for finding in check.findings]
        own = [f"{self.node}: {line}" for line in (*knobs, *findings)]
        return own + (self.tester.failures() if self.tester else [])
