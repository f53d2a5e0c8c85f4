"""An audit as it is stored. docs/audit.md describes the rules."""

import re
from typing import Literal

from vcpe.model import Model
from vcpe.records.boot_parameters import boot_parameters_text
from vcpe.records.facts import Facts
from vcpe.spec.host_vars import RuntimeName
from vcpe.spec.profiles import Datapath as Datapath

BOOT_PARAMETERS = "boot parameters"  # their name in an audit's platform
_SPEC = re.compile(
    r"(hw:(cpu_(policy|thread_policy|realtime|realtime_mask|dedicated_mask|(max_)?(sockets|cores|threads))"
    r"|emulator_threads_policy|mem_page_size|mem_encryption|locked_memory|numa_nodes|numa_(cpus|mem)\.\d+"
    r"|pci_numa_affinity_policy|pmu|vif_multiqueue_enabled|virtio_packed_ring)"
    r"|quota:(cpu_(shares|period|quota)|vif_(in|out)bound_(average|peak|burst))"
    r"|resources:[PV]CPU|trait:HW_CPU_HYPERTHREADING)"
    r"=([\d,^ -]+([KMG]i?B?)?|dedicated|shared?|mixed|isolate|prefer(red)?|required?|forbidden|legacy|socket"
    r"|small|large|any|true|false|yes|no|on|off)",
    re.IGNORECASE,
)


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


Severity = Literal["severe", "moderate", "minor"]


class Advice(Model):
    rule: str
    severity: Severity
    text: str  # a line for each finding, with its evidence and its fix


class CpuRoles(Model):
    """By the plan, or on a node that others built by what its settings show."""

    isolated_cpus: tuple[int, ...]
    pmd_cpus: tuple[int, ...]
    vnf_cpus: tuple[int, ...]
    isolated_by: tuple[str, ...] = ()  # the settings that show it


class SharedCore(Model):
    cpu: int
    users: tuple[str, ...]


class Worker(Model):
    """A thread that moves frames."""

    of: str  # "switch", or a router's name
    pid: int
    tid: int  # 0 where a sosreport does not tell
    cpus: tuple[int, ...]


class Costs(Model):
    polled_cpus: int  # fully busy at any load, unless their PMD sleeps
    isolated_cpus: int
    hugepages_mb: int
    resident_mb: int

    @property
    def reserved_cpus(self) -> int:
        return max(self.polled_cpus, self.isolated_cpus)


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

    def redacted(self) -> "ServerView":
        """A cloud's operator may keep anything in a flavor, so only the specs that bear on performance stay."""
        specs = {name: value for name, value in self.extra_specs.items() if _SPEC.fullmatch(f"{name}={value}")}
        return self.model_copy(update={"extra_specs": specs})


class Audit(Model):
    node: str
    profile: str
    datapath: Datapath | None = None  # None on the tester's host, or where no switch tells
    runtime: RuntimeName | None = None
    emulated: bool = False
    local: bool  # the tester is on the same host, and no frame crosses a NIC
    is_lab: bool = True  # a switch or servers of ours run there
    router: str | None = None
    knobs: tuple[KnobState, ...]
    checks: tuple[CheckState, ...]
    intent: CpuRoles | None = None
    advice: tuple[Advice, ...] = ()
    shared_cores: tuple[SharedCore, ...] = ()
    workers: tuple[Worker, ...] = ()
    costs: Costs | None = None
    port_types: dict[str, str] = {}
    servers: tuple[ServerView, ...] = ()
    host: Facts
    platform: dict[str, str]
    versions: dict[str, str] = {}
    tester: "Audit | None" = None

    @property
    def shown_platform(self) -> dict[str, str]:
        """For every output: a stored audit may hold a whole kernel command line."""
        return {name: boot_parameters_text(it) if name == BOOT_PARAMETERS else it for name, it in self.platform.items()}

    def failures(self) -> list[str]:
        knobs = [
            f"{knob.name} should be {knob.wanted}, but is {knob.found}."
            for knob in self.knobs
            if knob.state == "failed"
        ]
        findings = [finding for check in self.checks if check.state == "failed" for finding in check.findings]
        own = [f"{self.node}: {line}" for line in (*knobs, *findings)]
        return own + (self.tester.failures() if self.tester else [])
