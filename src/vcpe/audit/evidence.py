"""What the rules judge: a host as it was observed, beside what was asked of it."""

from dataclasses import dataclass

from vcpe.audit.observe import Observation
from vcpe.audit.system import Task
from vcpe.node.machine import Machine
from vcpe.node.placement import Placement
from vcpe.records.audit import ServerView
from vcpe.spec.profiles import Profile


@dataclass(frozen=True)
class Evidence:
    machine: Machine
    profile: Profile
    seen: Observation
    no_hugepages_because: str | None = None
    servers: tuple[ServerView, ...] = ()

    @property
    def unjudged(self) -> bool:
        """Whether the host's own settings are only recorded."""
        return self.profile.as_found or self.machine.vars.is_foreign

    @property
    def placement(self) -> Placement | None:
        """None where the profile gives no CPU a job."""
        knobs = self.profile.knobs
        planned = not self.unjudged and (self.machine.local or self.machine.plan_for(knobs))
        return self.machine.placement(knobs) if planned else None

    @property
    def to_isolate(self) -> set[int]:
        return set(placement.to_isolate) if (placement := self.placement) else set()

    @property
    def isolated(self) -> set[int]:
        return self.seen.system.cpu_set("isolated")

    @property
    def switch_workers(self) -> list[Task]:
        """The threads that move frames. The kernel's datapath has none."""
        switch = self.seen.switch
        if switch is None or switch.datapath not in ("userspace", "dpdk"):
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
