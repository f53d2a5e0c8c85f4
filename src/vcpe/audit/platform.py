"""The host facts that RFC 8204, section 3.3, asks a report to give. Firmware settings are read, never changed."""

import re
from collections.abc import Iterable

from vcpe.cpus.lscpu import cores
from vcpe.host.nics import Nic
from vcpe.host.shell import Host, words
from vcpe.records.audit import BOOT_PARAMETERS
from vcpe.records.boot_parameters import boot_parameters_text
from vcpe.records.facts import Facts
from vcpe.text import UNKNOWN, counted

_DMI = "/sys/class/dmi/id"
_CPU = "/sys/devices/system/cpu"
_SCRIPTS = {
    "machine": f"cat {_DMI}/sys_vendor {_DMI}/product_name",
    "board": f"cat {_DMI}/board_vendor {_DMI}/board_name",
    "firmware": f"cat {_DMI}/bios_vendor {_DMI}/bios_version {_DMI}/bios_date",
    "microcode": "sed -n '/^microcode/{s/.*: //p;q}' /proc/cpuinfo",
    "SMT": f"cat {_CPU}/smt/control",
    "turbo": f"sed 's/0/on/; s/1/off/' {_CPU}/intel_pstate/no_turbo || sed 's/0/off/; s/1/on/' {_CPU}/cpufreq/boost",
    "frequency driver": f"cat {_CPU}/cpu0/cpufreq/scaling_driver",
    "idle states": f"cat {_CPU}/cpu0/cpuidle/state*/name",
    "sleep states": "cat /sys/power/state",
    "transparent hugepages": r"sed 's/.*\[//; s/].*//' /sys/kernel/mm/transparent_hugepage/enabled",
    "memory modules": "dmidecode --type 17",
}


def summary_of(facts: Facts) -> dict[str, str]:
    sockets = len({cpu.socket for cpu in facts.cpus})
    sizes = [counted(sockets, "socket"), counted(len(cores(facts.cpus)), "core"), counted(len(facts.cpus), "CPU")]
    return {
        "processor": ", ".join([facts.cpu_model, *sizes]),
        "memory": ", ".join(f"{mb:,} MB on node {node}" for node, mb in facts.memory_mb.items()),
        "system": f"{facts.distribution}, kernel {facts.kernel}",
        BOOT_PARAMETERS: boot_parameters_text(" ".join(facts.boot_parameters)),
    }


def read_platform(host: Host, facts: Facts, nics: Iterable[Nic]) -> dict[str, str]:
    cards = [nic for nic in nics if nic.pci]
    scripts = _SCRIPTS | {f"NIC {nic.pci}": _nic_script(nic) for nic in cards}
    found = host.sections(
        {name: f"{{ {script}\n}} 2>/dev/null || true" for name, script in scripts.items()}, "read the platform"
    )
    platform = summary_of(facts) | {name: " ".join(found[name].split()) for name in _SCRIPTS}
    platform["memory modules"] = parse_modules(found["memory modules"])
    for nic in cards:
        platform |= {f"NIC {nic.pci} {name}": value for name, value in parse_nic(nic, found[f"NIC {nic.pci}"]).items()}
    return {name: value or UNKNOWN for name, value in platform.items()}


def _nic_script(nic: Nic) -> str:
    files = words("vendor", "device", "current_link_speed", "current_link_width")
    script = [f"(cd {words(f'/sys/bus/pci/devices/{nic.pci}')} && grep -H '' {files})", words("lspci", "-vvs", nic.pci)]
    if nic.name:
        script += [words("ethtool", *option, nic.name) for option in ([], ["-i"], ["-c"], ["-a"])]
    return "\n".join(script)


def parse_modules(dmidecode: str) -> str:
    modules = []
    for device in dmidecode.split("Memory Device")[1:]:
        keys = dict(re.findall(r"^\t([\w ]+): (.*?)\s*$", device, re.MULTILINE))
        if keys.get("Size", "")[:1].isdigit():
            parts = [keys.get(key, "Unknown") for key in ("Locator", "Size", "Type", "Configured Memory Speed")]
            modules.append(" ".join(part for part in parts if part != "Unknown"))
    return "; ".join(modules)


def parse_nic(nic: Nic, text: str) -> dict[str, str]:
    def found(*patterns: str) -> str:
        return ", ".join(" ".join(match[0].split()) for p in patterns if (match := re.search(p, text, re.MULTILINE)))

    earlier = f"{nic.bound.firmware} (read before DPDK took it)" if nic.bound and nic.bound.firmware != UNKNOWN else ""
    return {
        "model": found(r"(?<=controller: ).*") or found(r"^vendor:.*", r"^device:.*"),
        "driver": f"{nic.driver}, in place of {nic.bound.driver}"
        if nic.bound and nic.bound.driver
        else nic.driver or "",
        "NUMA node": "" if nic.node is None else str(nic.node),
        "firmware": found(r"(?<=^firmware-version: )\S.*") or earlier,
        "speed": found(r"(?<=\tSpeed: )\d.*"),
        "PCIe": found(
            r"(?<=link_speed:)\d.*", r"(?<=current_link_)width:[1-9]\d?$", r"MaxPayload \d+ bytes(?=, MaxRead)"
        ),
        "interrupt moderation": found(r"Adaptive RX:\s*o\w+", r"^rx-usecs:\s*\d+", r"^rx-frames:\s*\d+"),
        "pause frames": found(r"^RX:\s*o\w+", r"^TX:\s*o\w+"),
    }
