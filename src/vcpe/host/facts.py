"""What we need to know about a host, read without root, Python or any change."""

import re
import shlex

from vcpe.cpus.lists import parse_cpu_list
from vcpe.cpus.lscpu import parse_lscpu
from vcpe.host.shell import Host
from vcpe.records.boot_parameters import parse_boot_parameters
from vcpe.records.facts import Facts, is_realtime


def _module_test(name: str) -> str:
    return f"{{ [ -d /sys/module/{name} ] || modprobe -qn {name} 2>/dev/null; }}"


_TESTS = {
    "virtual": "grep -qw hypervisor /proc/cpuinfo",
    "gigantic_pages": "[ -d /sys/kernel/mm/hugepages/hugepages-1048576kB ]",
    "systemd": "[ -d /run/systemd/system ]",
    # Some virtual machines have the device without the CPU feature.
    "kvm": "[ -c /dev/kvm ] && grep -qwE 'vmx|svm' /proc/cpuinfo",
    "kernel_datapath": _module_test("openvswitch"),
    "vhost_net": f"[ -c /dev/vhost-net ] && {_module_test('vhost_net')}",
}
_SCRIPTS = {
    "os": "cat /etc/os-release 2>/dev/null || true",
    "kernel": "uname -rm",
    "build": "uname -v",
    "model": "sed -n '/^model name/{s/[^:]*: //p;q}' /proc/cpuinfo",
    "lscpu": "lscpu --parse=CPU,CORE,SOCKET,NODE,CACHE,MAXMHZ",
    "allowed": "sed -n 's/^Cpus_allowed_list:.//p' /proc/self/status",
    "isolated": "cat /sys/devices/system/cpu/isolated 2>/dev/null || true",
    "memory": "grep -hs MemTotal /sys/devices/system/node/node*/meminfo || grep MemTotal /proc/meminfo",
    "true": "\n".join(f"if {test}; then echo {name}; fi" for name, test in _TESTS.items()),
    # Last, because the error of a script that fails may quote all that it printed until then.
    "cmdline": "cat /proc/cmdline",
}


def read_facts(host: Host) -> Facts:
    found = host.sections(_SCRIPTS, "read the host's facts")
    os_release = dict(word.partition("=")[::2] for word in shlex.split(found["os"], comments=True))
    kernel, architecture = found["kernel"].split()
    memory_kb = re.findall(r"(?:Node (\d+) )?MemTotal:\s*(\d+)", found["memory"])
    memory_mb = {int(node or 0): int(kb) // 1024 for node, kb in memory_kb}
    cpus = parse_lscpu(found["lscpu"], f"{host.name}: lscpu")
    return Facts(
        distribution=os_release.get("PRETTY_NAME", "an unknown distribution"),
        distribution_id=os_release.get("ID", ""),
        release=os_release.get("VERSION_ID", ""),
        architecture=architecture,
        kernel=kernel,
        boot_parameters=parse_boot_parameters(found["cmdline"]),
        cpu_model=found["model"] or "unknown CPU",
        cpus=tuple(cpu.model_copy(update={"node": None}) if memory_mb.get(cpu.node or 0) == 0 else cpu for cpu in cpus),
        allowed_cpus=parse_cpu_list(found["allowed"]),
        isolated_cpus=parse_cpu_list(found["isolated"]),
        memory_mb=memory_mb,
        realtime=is_realtime(found["build"]),
        **{name: name in found["true"].split() for name in _TESTS},
    )
