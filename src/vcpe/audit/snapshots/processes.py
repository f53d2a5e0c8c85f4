"""A sosreport's processes. It has no thread's affinity, so each vCPU's is libvirt's word."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree import ElementTree

from vcpe.audit.snapshots.archive import Files
from vcpe.audit.system import NO_CPU, NO_TID, Task
from vcpe.cpus.lists import parse_cpu_list, parse_cpuset

THREADS = "sos_commands/process/ps_-elfL"
_SCHEDULING = "sos_commands/process/ps_axo_flags_state_*"
# The running guest's come first.
_DOMAINS = (
    *("run/libvirt/qemu/*.xml", "var/run/libvirt/qemu/*.xml", "sos_commands/virsh/virsh_-r_dumpxml_*"),
    "etc/libvirt/qemu/*.xml",
)
PATTERNS = (THREADS, _SCHEDULING, "proc/*/status", *_DOMAINS)
_NAME_LENGTH = 15
_KTHREADD = 2
_RT_PRIORITY_ZERO = 59  # in the column PRI of ps -l, which falls as the priority rises
_ROW = re.compile(r"(?m)^\d+ [^Z] +\S+ +(\d+) +(\d+) +(\d+) +\d+ +\d+ +(-?\d+)(?: +\S+){6} +[\d:-]+ +(\S.*)")


@dataclass
class Process:
    pid: int
    parent: int
    command: str
    priorities: dict[int, int]  # each thread's real-time one


def read_processes(files: Files) -> list[Process]:
    found: dict[int, Process] = {}
    for pid, parent, tid, pri, command in _ROW.findall(files.get(THREADS, "")):
        process = found.setdefault(int(pid), Process(int(pid), int(parent), command, {}))
        # A deadline task shows as -41.
        process.priorities[int(tid)] = max(0, _RT_PRIORITY_ZERO - int(pri))
    return list(found.values())


def status_of(files: Files, pid: int) -> dict[str, str]:
    return dict(re.findall(r"(?m)^(\w+):[ \t]*(.*)", files.get(f"proc/{pid}/status", "")))


def _last_cpus(files: Files) -> dict[int, int]:
    listing = next((text for path, text in files.items() if path.startswith(_SCHEDULING[:-1])), "")
    heading, *rows = [line.split() for line in listing.splitlines()] or [[]]
    cells = (dict(zip(heading, row, strict=False)) for row in rows)
    return {int(it["PID"]): int(it["PSR"]) for it in cells if (it.get("PID", "") + it.get("PSR", "-")).isdigit()}


def main_threads(files: Files, processes: list[Process]) -> Iterator[Task]:
    last_cpus = _last_cpus(files)
    for it in processes:
        status, in_kernel = status_of(files, it.pid), _KTHREADD in (it.pid, it.parent) and it.command.startswith("[")
        name = it.command.strip("[]") if in_kernel else it.command.split()[0].rpartition("/")[2][:_NAME_LENGTH]
        yield Task(
            pid=it.pid,
            tid=it.pid,
            name=status.get("Name", name),
            cpus=parse_cpu_list(status.get("Cpus_allowed_list", "")),
            last_cpu=last_cpus.get(it.pid, NO_CPU),
            in_kernel=in_kernel,
            # Which of its threads the kernel lets be moved, a sosreport does not tell.
            movable=not in_kernel,
            priority=it.priorities.get(it.pid, 0),
        )


def _domain(files: Files, process: Process) -> ElementTree.Element | None:
    if name := re.search(r" -name (?:guest=)?([^,\s]+)", process.command):
        for text in filter(None, (files.get(pattern.replace("*", name[1])) for pattern in _DOMAINS)):
            try:
                return ElementTree.fromstring(text)
            except ElementTree.ParseError:
                continue  # sos can break it as it hides a password
    return None


def vcpu_threads(files: Files, process: Process, main: Task, online: tuple[int, ...]) -> list[Task]:
    """None, of a guest that libvirt does not describe."""
    root = _domain(files, process)
    vcpu = None if root is None else root.find("vcpu" if root.tag == "domain" else "domain/vcpu")
    if root is None or vcpu is None:
        return []
    tids = {it.get("id"): int(it.get("pid", NO_TID)) for it in root.iterfind("vcpus/vcpu")}
    pins = {it.get("vcpu"): parse_cpuset(it.get("cpuset", "")) for it in root.iter("vcpupin")}
    priorities = {
        number: int(it.get("priority", 0))
        for it in root.iter("vcpusched")
        for number in parse_cpuset(it.get("vcpus", ""))
    }
    usual = parse_cpuset(vcpu.get("cpuset", "")) or main.cpus or online
    return [
        Task(
            pid=process.pid,
            tid=(tid := tids.get(str(number), NO_TID)),
            name=f"CPU {number}/{'TCG' if re.search('accel[= ]tcg', process.command) else 'KVM'}",
            cpus=pins.get(str(number), usual),
            last_cpu=NO_CPU,
            priority=process.priorities.get(tid, priorities.get(number, 0)),
        )
        # Each is a thread, which also bounds a count that is nonsense.
        for number in range(min(int(vcpu.get("current") or vcpu.text or 0), len(process.priorities)))
    ]
