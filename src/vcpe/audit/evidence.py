"""What the rules judge: a host as it was observed, beside what it is meant to be."""

from dataclasses import dataclass
from functools import cached_property

from vcpe.audit import owner
from vcpe.audit.intent import Intent
from vcpe.audit.observe import Observation, any_guests, is_qemu, is_switch
from vcpe.audit.system import Task
from vcpe.records.audit import CpuRoles
from vcpe.spec.profiles import Knobs

PMD = "a PMD"


@dataclass(frozen=True)
class AuditEvidence:
    intent: Intent
    seen: Observation

    @property
    def wanted(self) -> Knobs:
        return self.intent.profile.knobs

    @property
    def isolated(self) -> set[int]:
        return self.seen.system.cpu_set("isolated")

    @cached_property
    def quiet_by(self) -> dict[str, set[int]]:
        """The CPUs that others set aside, by what says so."""
        return owner.quiet_cpus(self.seen.facts, self.seen.system) if self.intent.unjudged else {}

    @property
    def quiet(self) -> set[int]:
        """Those that the rules expect to be left to their jobs."""
        return set().union(*self.quiet_by.values()) if self.intent.unjudged else self.isolated

    @property
    def switch_workers(self) -> list[Task]:
        """The threads that move frames. The kernel's datapath has none."""
        switch = self.seen.switch
        threads = self.seen.system.threads(switch.pid) if switch else []
        if switch and switch.has_pmds:
            return [task for task in threads if task.name.startswith("pmd")]
        return threads[:1] if switch and switch.datapath == "userspace" else []

    @property
    def workers(self) -> dict[str, list[Task]]:
        """The switch's, and each router's. Of our own guests, the vCPU that a DPDK router polls on."""
        switch = self.seen.switch
        found = {"switch": self.switch_workers} if switch and (switch.has_pmds or switch.datapath != "kernel") else {}
        for router in self.seen.routers:
            if router.vcpus:
                found[router.name] = [router.vcpus[-1]] if router.guest else list(router.vcpus)
            elif router.pid:
                found[router.name] = self.seen.system.threads(router.pid)[:1]
        return found

    def _dpdk_threads(self) -> dict[Task, str]:
        """A process that maps hugepages and is pinned to a quiet CPU is taken for a VNF."""
        system, quiet, switch = self.seen.system, self.quiet, self.seen.switch
        mains = (task for task in system.tasks if task.tid == task.pid and system.hugepage_kb(task.pid))
        return {
            task: f"{main.name} (process {main.pid})"
            for main in mains
            if not (is_qemu(main) or is_switch(main) or (switch and switch.pid == main.pid))
            for task in system.threads(main.pid)
            if len(task.cpus) == 1 and task.cpus[0] in quiet
        }

    @cached_property
    def jobs(self) -> dict[Task, str]:
        """Each thread that moves frames or is a vCPU, and whose it is."""
        others = any_guests(self.seen.system) if self.intent.unjudged else ()
        jobs = self._dpdk_threads() if self.intent.unjudged else {}
        jobs |= {task: name for name, tasks in self.workers.items() for task in tasks}
        jobs |= {task: guest.name for guest in (*others, *self.seen.routers) for task in guest.vcpus}
        return jobs | dict.fromkeys(self.switch_workers, PMD)

    @cached_property
    def busy(self) -> dict[int, str]:
        """The CPUs to which a job is pinned."""
        if not self.intent.is_node and self.intent.placement:
            return dict.fromkeys(self.intent.placement.testers, "the tester")
        return {task.cpus[0]: job for task, job in self.jobs.items() if len(task.cpus) == 1}

    @property
    def is_dedicated(self) -> bool:
        """Whether anything shows that the host is meant for low latency."""
        return bool(self.quiet or self.busy)

    @property
    def roles(self) -> CpuRoles:
        pinned = [(task.cpus[0], job == PMD) for task, job in self.jobs.items() if len(task.cpus) == 1]
        pmds, vnfs = ({cpu for cpu, is_pmd in pinned if is_pmd == wanted} for wanted in (True, False))
        plan, quiet = self.intent.placement, self.quiet
        if plan and not self.intent.unjudged:
            has_pmds, is_pinned = self.seen.switch and self.seen.switch.has_pmds, self.wanted.pinning
            quiet = self.intent.to_isolate if self.wanted.isolation and not self.intent.local else set()
            pmds = set(plan.pmds if is_pinned and has_pmds else ())
            vnfs = {*plan.routers, *plan.companions} if is_pinned and self.intent.is_node else set()
        return CpuRoles(
            isolated_cpus=tuple(sorted(quiet)),
            pmd_cpus=tuple(sorted(pmds)),
            vnf_cpus=tuple(sorted(vnfs)),
            isolated_by=tuple(self.quiet_by),
        )
