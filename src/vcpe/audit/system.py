"""A running kernel's settings, tasks and interrupts, as `grep -H` prints them from /proc and /sys."""

import fnmatch
import re
from dataclasses import dataclass

from vcpe.cpus.lists import parse_cpu_list
from vcpe.host import cpu_idle
from vcpe.host.hugepages import POOLS

_CPU = "/sys/devices/system/cpu"
RT_RUNTIME = "/proc/sys/kernel/sched_rt_runtime_us"
TUNED_PROFILE, TUNED_VARIABLES = "/etc/tuned/active_profile", "/etc/tuned/*-variables.conf"
# The CPUs of isolated partitions; and those of systemd's services, in either version of cgroups.
CPUSET_ISOLATED = "/sys/fs/cgroup/cpuset.cpus.isolated"
SERVICE_CPUSETS = tuple(f"/sys/fs/cgroup{it}/system.slice/cpuset.cpus" for it in ("", "/cpuset"))
SETTINGS = (
    *(f"{_CPU}/{name}" for name in ("isolated", "nohz_full", "cpuidle/current_driver", "vulnerabilities/*")),
    *(f"{_CPU}/cpufreq/{name}" for name in ("policy*/scaling_governor", "policy*/boost", "boost")),
    f"{_CPU}/intel_pstate/no_turbo",
    *("/sys/devices/system/machinecheck/machinecheck0/ignore_ce", "/sys/kernel/mm/ksm/run"),
    "/sys/module/kvm/parameters/kvmclock_periodic_sync",
    "/sys/devices/system/clocksource/clocksource0/current_clocksource",
    cpu_idle.LIMIT.format("[0-9]*"),
    POOLS,
    "/sys/devices/virtual/workqueue/cpumask",
    "/sys/kernel/iommu_groups/*/type",
    "/sys/kernel/security/lsm",
    "/proc/irq/default_smp_affinity",
    *(RT_RUNTIME, TUNED_PROFILE, CPUSET_ISOLATED, *SERVICE_CPUSETS),
)
_FILES = (*SETTINGS, "/sys/kernel/irq/*/actions", "/proc/irq/*/effective_affinity_list", "/proc/[0-9]*/task/*/stat")
# Tasks end while they are read, and not every kernel has every file.
SCRIPT = (
    f"grep -asH '' {' '.join(_FILES)} || true\n"
    f"grep -asH ^isolated_cores {TUNED_VARIABLES} || true\n"
    "grep -asH ^Cpus_allowed_list: /proc/[0-9]*/task/*/status || true\n"
    "grep -asH '^HugetlbPages:.*[1-9]' /proc/[0-9]*/status || true\n"
    "grep -asl '^HugetlbPages:.*[1-9]' /proc/[0-9]*/status | sed s/status/smaps_rollup/"
    " | xargs -r grep -asH ^Private_Hugetlb: || true"
)

# For what a sosreport does not tell of a task. Its affinity is then empty.
NO_TID, NO_CPU = 0, -1

_PAGE_KB = 4
_PF_KTHREAD = 0x00200000
# Since Linux 6.4 vhost's workers, and since 6.12 one of KVM's, are threads of QEMU. Names are cut to 15 characters.
_PF_USER_WORKER = 0x00004000
_USER_WORKER = re.compile(r"kvm-nx-lpage-re.*|vhost-\d+")
_PF_NO_SETAFFINITY = 0x04000000


@dataclass(frozen=True)
class Task:
    pid: int
    tid: int
    name: str
    cpus: tuple[int, ...]
    last_cpu: int
    in_kernel: bool = False
    movable: bool = True
    resident_kb: int = 0  # its process's, without hugepages
    priority: int = 0  # its real-time one, if it has that policy


@dataclass(frozen=True)
class Irq:
    number: int
    name: str
    cpus: tuple[int, ...]


@dataclass(frozen=True)
class System:
    files: dict[str, str]
    tasks: tuple[Task, ...]
    irqs: tuple[Irq, ...]

    def values(self, pattern: str) -> list[str]:
        return [self.files[path] for path in fnmatch.filter(self.files, pattern)]

    def value(self, pattern: str) -> str | None:
        return next(iter(self.values(pattern)), None)

    def cpu_set(self, name: str) -> set[int]:
        return set(parse_cpu_list(self.files.get(f"{_CPU}/{name}", "")))

    def threads(self, pid: int) -> list[Task]:
        """The main thread first."""
        return sorted((task for task in self.tasks if task.pid == pid), key=lambda task: task.tid != pid)

    def hugepage_kb(self, pid: int) -> int:
        return int(self.files.get(f"/proc/{pid}/status", "HugetlbPages: 0").split()[1])

    def own_hugepage_kb(self, pid: int) -> int:
        """Without those that it shares. A switch maps a router's pages once more for each vhost-user port."""
        return int(self.files.get(f"/proc/{pid}/smaps_rollup", "Private_Hugetlb: 0").split()[1])

    def dpdk_pids(self) -> set[int]:
        """Among those whose maps were searched."""
        return {int(path.split("/")[2]) for path in fnmatch.filter(self.files, "/proc/*/maps")}


def parse_system(text: str) -> System:
    files = {path: value.strip() for path, value in re.findall(r"^(/[^:\s]+):(.*)", text, re.MULTILINE)}
    tasks, irqs = [], []
    for path, value in files.items():
        if task := re.fullmatch(r"/proc/(\d+)/task/(\d+)/stat", path):
            stat, status = re.fullmatch(r"\d+ \((.*)\) ([^Z] .*)", value), files.get(f"{path}us")
            if stat and status and len(fields := stat[2].split()) > 37:
                flags = int(fields[6])
                tasks.append(
                    Task(
                        pid=int(task[1]),
                        tid=int(task[2]),
                        name=stat[1],
                        cpus=parse_cpu_list(status.partition(":")[2]),
                        last_cpu=int(fields[36]),
                        in_kernel=bool(
                            flags & _PF_KTHREAD or (flags & _PF_USER_WORKER and _USER_WORKER.fullmatch(stat[1]))
                        ),
                        movable=not flags & _PF_NO_SETAFFINITY,
                        resident_kb=_PAGE_KB * int(fields[21]),
                        priority=int(fields[37]),
                    )
                )
        elif (irq := re.fullmatch(r"/sys/kernel/irq/(\d+)/actions", path)) and value:
            cpus = parse_cpu_list(files.get(f"/proc/irq/{irq[1]}/effective_affinity_list", ""))
            irqs.append(Irq(int(irq[1]), value, cpus))
    kept = {path: value for path, value in files.items() if not re.match(r"/proc/\d+/task/|.*/irq/\d", path)}
    return System(kept, tuple(tasks), tuple(irqs))
