"""A sosreport or a must-gather as an observation, with what it lacks."""

from collections.abc import Sequence
from dataclasses import replace

from vcpe.audit.observe import Lack, Observation, any_guests, is_qemu, is_switch
from vcpe.audit.platform import summary_of
from vcpe.audit.snapshots import kernel, openvswitch, processes
from vcpe.audit.snapshots.archive import Files
from vcpe.audit.switch import Switch
from vcpe.audit.system import NO_TID, System, Task
from vcpe.errors import InputError

HOSTNAMES = ("sos_commands/host/hostname", "sos_commands/general/hostname", "etc/hostname")
PATTERNS = (*HOSTNAMES, *kernel.PATTERNS, *processes.PATTERNS, *openvswitch.PATTERNS)
_NEVER_THERE: frozenset[Lack] = frozenset({"threads", "sockets", "iommu", "periodic_work"})


def _pmd_threads(switch: Switch | None, running: Sequence[processes.Process]) -> list[Task]:
    """The switch pins each PMD itself, and no other thread of it is ever made a real-time one."""
    if switch is None:
        return []
    priority = max((max(it.priorities.values()) for it in running if it.pid == switch.pid), default=0)
    pmd = Task(switch.pid, NO_TID, "", (), 0, priority=priority)
    return [replace(pmd, name=f"pmd-c{it.cpu:02}", cpus=(it.cpu,), last_cpu=it.cpu) for it in switch.pollers or ()]


def observe_files(files: Files, place: str) -> Observation:
    facts = kernel.read_facts(files, place)
    if not facts.known:
        raise InputError(f"{place}: lists no CPU. Make the sosreport again, with its plugin processor.")
    settings, running = kernel.read_settings(files, facts), processes.read_processes(files)
    mains = list(processes.main_threads(files, running))
    vcpus = {
        main.pid: processes.vcpu_threads(files, process, main, facts.allowed_cpus)
        for process, main in zip(running, mains, strict=True)
        if is_qemu(main)
    }
    switch_pid = next((task.pid for task in mains if is_switch(task)), None)
    switch = openvswitch.read_sos_switch(files, switch_pid or NO_TID)
    pages = {task.pid: processes.status_of(files, task.pid).get("HugetlbPages") for task in mains}
    settings |= {f"/proc/{pid}/status": f"HugetlbPages: {kb}" for pid, kb in pages.items() if kb}
    tasks = (*mains, *(task for threads in vcpus.values() for task in threads), *_pmd_threads(switch, running))
    system = System(settings, tasks, tuple(kernel.read_irqs(files)))
    missing: dict[Lack, object] = {
        "tasks": not mains,
        "switch": switch is None and (switch_pid or not mains),
        "pmds": switch.has_pmds and switch.pollers is None if switch else switch_pid or not mains,
        "vcpus": not mains or not all(vcpus.values()),
        "mappings": not mains or not all(pages.get(pid) for pid in (*vcpus, *([switch.pid] if switch else []))),
        "cpu_settings": kernel.ISOLATED not in files,
    }
    return Observation(
        facts,
        system,
        switch,
        any_guests(system),
        platform=summary_of(facts) | kernel.read_platform(files),
        lacks=_NEVER_THERE | {name for name, is_missing in missing.items() if is_missing},
    )
