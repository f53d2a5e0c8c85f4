"""What we need to know about a host, read without root, Python or any change."""

import shlex

from vcpe.lab.host import Host
from vcpe.model import Model


class Cpu(Model):
    id: int
    core: int
    node: int | None = None


class Facts(Model):
    distribution: str
    distribution_id: str
    release: str
    kernel: str
    cpu_model: str
    virtual: bool
    cpus: tuple[Cpu, ...]  # those that our processes may use
    kernel_datapath: bool
    realtime: bool
    isolated_cpus: tuple[int, ...]


_SCRIPTS = {
    "os": "cat /etc/os-release 2>/dev/null || true",
    "kernel": "uname -r",
    "build": "uname -v",
    "model": "sed -n '/^model name/{s/[^:]*: //p;q}' /proc/cpuinfo",
    "virtual": "! grep -qw hypervisor /proc/cpuinfo || echo yes",
    "lscpu": "lscpu --parse=CPU,CORE,NODE",
    "allowed": "sed -n 's/^Cpus_allowed_list:.//p' /proc/self/status",
    "module": "if [ -d /sys/module/openvswitch ] || modprobe -qn openvswitch 2>/dev/null; then echo yes; fi",
    "isolated": "cat /sys/devices/system/cpu/isolated 2>/dev/null || true",
}


def parse_cpu_list(text: str) -> tuple[int, ...]:
    """The kernel's list format: "0-2,8"."""
    cpus: list[int] = []
    for span in filter(None, text.strip().split(",")):
        first, _, last = span.partition("-")
        cpus.extend(range(int(first), int(last or first) + 1))
    return tuple(cpus)


def read_facts(host: Host) -> Facts:
    found = host.sections(_SCRIPTS, "read the host's facts")
    os_release = dict(word.partition("=")[::2] for word in shlex.split(found["os"], comments=True))
    allowed = parse_cpu_list(found["allowed"])
    rows = [line.split(",") for line in found["lscpu"].splitlines() if not line.startswith("#")]
    return Facts(
        distribution=os_release.get("PRETTY_NAME", "an unknown distribution"),
        distribution_id=os_release.get("ID", ""),
        release=os_release.get("VERSION_ID", ""),
        kernel=found["kernel"],
        cpu_model=found["model"] or "unknown CPU",
        virtual=bool(found["virtual"]),
        cpus=tuple(
            Cpu(id=int(cpu), core=int(core), node=int(node) if node else None)
            for cpu, core, node in rows
            if int(cpu) in allowed
        ),
        kernel_datapath=bool(found["module"]),
        realtime="PREEMPT_RT" in found["build"],
        isolated_cpus=parse_cpu_list(found["isolated"]),
    )
