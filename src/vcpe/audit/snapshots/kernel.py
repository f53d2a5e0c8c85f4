"""A host's facts, settings and interrupts, from the copies of /proc and /sys in a sosreport or a must-gather."""

import fnmatch
import re
from collections.abc import Iterator

from vcpe.audit import owner, system
from vcpe.audit.snapshots.archive import Files
from vcpe.audit.system import Irq
from vcpe.cpus.lists import cpu_list, parse_cpu_list
from vcpe.cpus.lscpu import Cpu, parse_lscpu
from vcpe.records.boot_parameters import parse_boot_parameters
from vcpe.records.facts import Facts, is_realtime
from vcpe.text import UNKNOWN

CMDLINE, ISOLATED = "proc/cmdline", "sys/devices/system/cpu/isolated"
_CPU, _NODE = "sys/devices/system/cpu/cpu", "sys/devices/system/node/node"
_UNAME, _SYSCTL, _LSCPU = (
    f"sos_commands/{it}" for it in ("kernel/uname_-a", "kernel/sysctl_-a", "processor/lscpu_-ae")
)
_RELEASES = ("etc/os-release", "usr/lib/os-release", "etc/lsb-release")
_DMI = ("sys/class/dmi/id", "sys/devices/virtual/dmi/id")
_PLATFORM = {"machine": ("sys_vendor", "product_name"), "firmware": ("bios_vendor", "bios_version", "bios_date")}
_SETTINGS = tuple(re.sub(r"\[0-9]", "", path).removeprefix("/") for path in system.SETTINGS)
PATTERNS = (
    *(CMDLINE, _UNAME, _SYSCTL, _LSCPU, *_RELEASES, *_SETTINGS, system.TUNED_VARIABLES.removeprefix("/")),
    *("proc/cpuinfo", "proc/meminfo", "proc/interrupts", "proc/irq/*/effective_affinity_list"),
    *(f"{_CPU}*/topology/thread_siblings_list", f"{_CPU}*/topology/physical_package_id"),
    *(f"{_NODE}*/cpulist", f"{_NODE}*/meminfo"),
    *(f"{folder}/{name}" for folder in _DMI for names in _PLATFORM.values() for name in names),
)


def _numbered(files: Files, before: str, after: str) -> dict[int, str]:
    matches = (re.fullmatch(rf"{before}(\d+)/{after}", path) for path in files)
    return {int(match[1]): files[match[0]].strip() for match in matches if match and files[match[0]].strip()}


def _first(pattern: str, *texts: str | None) -> str:
    found = (match for text in texts if (match := re.search(pattern, text or "", re.MULTILINE)))
    return next((match[1].strip() for match in found), "")


def _cpus(files: Files, place: str) -> tuple[Cpu, ...]:
    """A sosreport of a large host has only some CPUs' folders, and a must-gather has no lscpu."""
    if re.match(r"\s*CPU", files.get(_LSCPU, "")):
        return parse_lscpu(files[_LSCPU], f"{place}: {_LSCPU}")
    nodes = {cpu: node for node, text in _numbered(files, _NODE, "cpulist").items() for cpu in parse_cpu_list(text)}
    sockets = _numbered(files, _CPU, "topology/physical_package_id")
    return tuple(
        Cpu(id=cpu, core=parse_cpu_list(siblings)[0], socket=max(0, int(sockets.get(cpu, 0))), node=nodes.get(cpu))
        for cpu, siblings in sorted(_numbered(files, _CPU, "topology/thread_siblings_list").items())
    )


def read_facts(files: Files, place: str) -> Facts:
    uname, cpuinfo = files.get(_UNAME, ""), files.get("proc/cpuinfo", "")
    kernel = _first(r"^Linux \S+ (\S+)", uname) or _first(r"BOOT_IMAGE=\S*vmlinuz-(\S+)", files[CMDLINE])
    releases = [files.get(path) for path in _RELEASES]
    named = _first(r'^(?:PRETTY_NAME|DISTRIB_DESCRIPTION)="?([^"\n]*)', *releases)
    rhel = _first(r"\.el(\d+)", kernel)
    memory = _numbered(files, _NODE, "meminfo") or {0: files.get("proc/meminfo", "")}
    cpus = _cpus(files, place)
    found = {
        "distribution": named or (f"RHEL {rhel} or a relative, by its kernel's name" if rhel else UNKNOWN),
        "distribution_id": _first(r'^ID="?([^"\n]*)', *releases),
        "release": _first(r'^(?:VERSION_ID|DISTRIB_RELEASE)="?([^"\n]*)', *releases) or rhel,
        "architecture": _first(r"\b(x86_64|aarch64|ppc64le|s390x)\b", uname, kernel) or UNKNOWN,
        "kernel": kernel or UNKNOWN,
        "boot_parameters": parse_boot_parameters(files[CMDLINE]),
        "cpu_model": _first(r"^model name\s*:(.*)", cpuinfo) or "unknown CPU",
        "virtual": " hypervisor" in cpuinfo,
        "cpus": cpus,
        "allowed_cpus": tuple(cpu.id for cpu in cpus),
        "memory_mb": {node: int(_first(r"MemTotal:\s*(\d+)", text) or 0) // 1024 for node, text in memory.items()},
        "gigantic_pages": any("hugepages-1048576kB" in path for path in files),
        "realtime": is_realtime(uname) if uname else bool(re.search(r"[.+-](rt\d*|realtime)\b", kernel)),
    }
    facts = Facts.unknown().model_copy(update=found)
    isolated = parse_cpu_list(files[ISOLATED]) if ISOLATED in files else sorted(owner.booted_isolated(facts))
    return facts.model_copy(update={"isolated_cpus": tuple(isolated)})


def read_settings(files: Files, facts: Facts) -> dict[str, str]:
    """As a live host's are kept. Without the kernel's own word on isolation, its boot parameters stand in."""
    paths = (path for pattern in _SETTINGS for path in fnmatch.filter(files, pattern))
    found = {f"/{path}": files[path].strip() for path in paths}
    for path in fnmatch.filter(files, system.TUNED_VARIABLES.removeprefix("/")):
        found[f"/{path}"] = ["", *re.findall(r"(?m)^isolated_cores.*", files[path])][-1]
    if not found.get(system.RT_RUNTIME):
        found[system.RT_RUNTIME] = _first(r"^kernel\.sched_rt_runtime_us =(.*)", files.get(_SYSCTL))
    if ISOLATED not in files:
        found[f"/{ISOLATED}"] = cpu_list(facts.isolated_cpus)
        found["/sys/devices/system/cpu/nohz_full"] = cpu_list(owner.booted_cpus(facts, "nohz_full"))
    return {path: value for path, value in found.items() if value}


def read_irqs(files: Files) -> Iterator[Irq]:
    affinities = _numbered(files, "proc/irq/", "effective_affinity_list")
    for number, rest in re.findall(r"(?m)^ *(\d+):(.*)", files.get("proc/interrupts", "")):
        # Two spaces or more stand between the trigger and the handlers' names.
        name = rest.rstrip().rpartition("  ")[2].strip().replace(", ", ",")
        if int(number) in affinities and not re.search(r"(?i)-(edge|level|fasteoi)$", name):
            yield Irq(int(number), name, parse_cpu_list(affinities[int(number)]))


def read_platform(files: Files) -> dict[str, str]:
    return {
        name: " ".join(files.get(f"{folder}/{it}", "").strip() for folder in _DMI for it in names).strip() or UNKNOWN
        for name, names in _PLATFORM.items()
    }
