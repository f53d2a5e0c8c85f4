"""What a host is meant to be. It is all that the rules know beside what was observed, so they need no inventory."""

from vcpe.model import Model
from vcpe.node.machine import Machine
from vcpe.node.placement import Placement
from vcpe.runtimes.openstack.chain_plan import pinnable
from vcpe.runtimes.openstack.node_plan import nova_cpus
from vcpe.spec.host_vars import RuntimeName
from vcpe.spec.profiles import Profile


class NovaIntent(Model):
    host: str = ""
    dedicated_cpus: tuple[int, ...] = ()
    pinned_servers: int = 0  # how many of the chain's have room to be


class Intent(Model):
    host: str
    profile: Profile
    is_node: bool = True
    runtime: RuntimeName = "namespace"
    foreign: bool = False  # others set the host up
    tester_cpu: int | None = None  # where the tester shares the host, whose boot is then left alone
    placement: Placement | None = None  # None where no CPU has a job
    hugepages_mb: dict[int, int] | None = None  # reserved at boot, on each NUMA node
    nova: NovaIntent = NovaIntent()

    @property
    def local(self) -> bool:
        return self.tester_cpu is not None

    @property
    def unjudged(self) -> bool:
        """Whether the host's own settings are only recorded."""
        return self.profile.as_found or self.foreign

    @property
    def to_isolate(self) -> set[int]:
        return set(self.placement.to_isolate if self.placement else ())


def plan_intent(machine: Machine, profile: Profile, server_count: int = 0) -> Intent:
    host_vars, knobs = machine.vars, profile.knobs
    is_planned = not (profile.as_found or host_vars.is_foreign) and (machine.local or machine.plan_for(knobs))
    return Intent(
        host=host_vars.name,
        profile=profile,
        is_node=host_vars.is_node,
        runtime=host_vars.runtime,
        foreign=host_vars.is_foreign,
        tester_cpu=machine.placement(knobs).tester if machine.local else None,
        placement=machine.placement(knobs) if is_planned else None,
        hugepages_mb=machine.plan.hugepages_mb if machine.plan else None,
        nova=NovaIntent(
            host=host_vars.cloud_host,
            dedicated_cpus=nova_cpus(machine, knobs).dedicated if is_planned and host_vars.on_cloud else (),
            pinned_servers=pinnable(machine, knobs, server_count) if server_count else 0,
        ),
    )
