"""Reading a node's running switch and routers. Nothing here looks at our own configuration."""

import re
from typing import Literal

from vcpe.lab import daemons, ovs
from vcpe.lab.facts import parse_cpu_list
from vcpe.lab.host import Host
from vcpe.lab.layout import Layout
from vcpe.model import Model

Datapath = Literal["kernel", "userspace", "dpdk"]


class Thread(Model):
    name: str
    cpus: tuple[int, ...]


class Process(Model):
    threads: tuple[Thread, ...]  # the main thread first
    hugepage_kb: int
    uses_dpdk: bool


class Observation(Model):
    datapath: Datapath
    port_types: dict[str, str]
    switch: Process
    routers: dict[str, Process | None]  # None where the kernel routes
    versions: dict[str, str]


def running_daemons(layout: Layout) -> list[str]:
    routers = [router.name for router in layout.routers if router.daemon]
    return [ovs.DATABASE_DAEMON, ovs.SWITCH_DAEMON, *routers]


def observe(host: Host, layout: Layout) -> Observation:
    daemons.require_alive(host, running_daemons(layout))
    scripts = {
        "datapath": ovs.appctl(host, "dpif/show"),
        "version": f"/proc/{daemons.pid_text(host, ovs.SWITCH_DAEMON)}/exe --version",
        ovs.SWITCH_DAEMON: _process_script(host, ovs.SWITCH_DAEMON),
    }
    for router in layout.routers:
        if router.daemon:
            scripts[router.name] = _process_script(host, router.name)
    found = host.sections(scripts, "read the state of the switch and the routers")

    datapath, port_types = parse_datapath(found["datapath"])
    return Observation(
        datapath=datapath,
        port_types=port_types,
        switch=parse_process(found[ovs.SWITCH_DAEMON]),
        routers={
            router.name: parse_process(found[router.name]) if router.daemon else None for router in layout.routers
        },
        versions=dict(re.findall(r"(Open vSwitch|DPDK)\)? (\d\S*)", found["version"])),
    )


def _process_script(host: Host, name: str) -> str:
    return (
        f"cd /proc/{daemons.pid_text(host, name)}\n"
        "! grep -q librte_eal maps || echo 'Dpdk: yes'\n"
        "grep ^HugetlbPages: status || true\n"
        "for task in $(ls task | sort -n); do\n"
        "  grep -sE '^(Name|Pid|Tgid|Cpus_allowed_list):' task/$task/status || true\n"
        "done"
    )


def parse_process(text: str) -> Process:
    pattern = r"Name:\s*(.*)\nTgid:\s*(\d+)\nPid:\s*(\d+)\nCpus_allowed_list:\s*(\S+)"
    tasks = sorted(re.findall(pattern, text), key=lambda task: task[1] != task[2])
    hugepages = re.search(r"HugetlbPages:\s*(\d+)", text)
    return Process(
        threads=tuple(Thread(name=name, cpus=parse_cpu_list(cpus)) for name, _, _, cpus in tasks),
        hugepage_kb=int(hugepages[1]) if hugepages else 0,
        uses_dpdk="Dpdk: yes" in text,
    )


def parse_datapath(dpif_show: str) -> tuple[Datapath, dict[str, str]]:
    """The datapath is DPDK only if every port of the bridge is a DPDK port."""
    ports = re.findall(r"^\s+(\S+) \d+/\d+: \(([\w-]+)", dpif_show, re.MULTILINE)
    port_types = {name: kind for name, kind in ports if name != ovs.BRIDGE}
    if re.search(rf"^system@.*\n\s+{ovs.BRIDGE}:", dpif_show, re.MULTILINE):
        return "kernel", port_types
    all_dpdk = bool(port_types) and all(kind.startswith("dpdk") for kind in port_types.values())
    return "dpdk" if all_dpdk else "userspace", port_types
