"""What the rules judge: a host as it was observed, beside what it is meant to be."""

from dataclasses import dataclass

from vcpe.audit.intent import Intent
from vcpe.audit.observe import Observation
from vcpe.audit.system import Task
from vcpe.spec.profiles import Knobs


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

    @property
    def switch_workers(self) -> list[Task]:
        """The threads that move frames. The kernel's datapath has none."""
        switch = self.seen.switch
        if switch is None or switch.datapath in (None, "kernel"):
            return []
        threads = self.seen.system.threads(switch.pid)
        return threads[:1] if switch.datapath == "userspace" else [t for t in threads if t.name.startswith("pmd")]

    @property
    def workers(self) -> dict[str, list[Task]]:
        """The switch's, and each router's. Of our own guests, the vCPU that a DPDK router polls on."""
        found = {"switch": self.switch_workers} if self.seen.switch and self.seen.switch.datapath != "kernel" else {}
        for router in self.seen.routers:
            if router.vcpus:
                found[router.name] = [router.vcpus[-1]] if router.guest else list(router.vcpus)
            elif router.pid:
                found[router.name] = self.seen.system.threads(router.pid)[:1]
        return found
