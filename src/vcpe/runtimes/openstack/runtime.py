"""OpenStack as a runtime. Its SDK takes a second to load, so only the methods that need it import it."""

from collections.abc import Sequence

from vcpe.errors import Obstacle, refusal_of
from vcpe.host import ovs
from vcpe.host.shell import Host
from vcpe.node.machine import Machine
from vcpe.records.audit import ServerView
from vcpe.runtimes.base import Runtime
from vcpe.runtimes.openstack import refusals, services
from vcpe.runtimes.openstack.chain_plan import plan_chain
from vcpe.spec.host_vars import HostVars
from vcpe.spec.testbed import Step


class OpenStack(Runtime):
    tasks = "openstack.yml"
    has_guests = True
    check_vars = staticmethod(refusals.check_node)
    check_load = staticmethod(refusals.check_load)

    def tester_needs(self, node: HostVars) -> set[str]:
        """A cloud's images are built on the tester's host, the one that is always ours."""
        return set() if node.router.image and not node.router.places else {"dpdk", "router", "images", "netfilter"}

    def check_machine(self, machine: Machine) -> None:
        super().check_machine(machine)
        if machine.vars.is_node:
            refusals.check_release(machine.vars.name, machine.facts)

    def check_cloud(self, machine: Machine, steps: Sequence[Step]) -> None:
        if machine.vars.is_foreign:
            from vcpe.runtimes.openstack import api, lookup

            cloud = api.connect(machine.vars)
            for profile, topology in dict.fromkeys(steps):
                lookup.check_plan(cloud, plan_chain(machine, profile, topology, {}))

    def cloud_obstacles(self, machine: Machine, steps: Sequence[Step]) -> list[Obstacle]:
        if not machine.vars.is_foreign:
            return []
        from vcpe.runtimes.openstack import api, outlook

        found: list[Obstacle] = []

        def look() -> None:
            cloud = api.connect(machine.vars)
            found.extend(it for step in steps for it in outlook.obstacles(cloud, plan_chain(machine, *step, {})))

        return refusal_of("cloud", machine.vars.name, look) + found

    def servers(self, node: HostVars) -> list[ServerView]:
        from vcpe.runtimes.openstack import api, servers

        return servers.view(api.connect(node))

    def consoles(self, node: HostVars) -> str:
        from vcpe.runtimes.openstack import api, servers

        return servers.consoles(api.connect(node))

    def foreign_switches(self, host: Host) -> set[str]:
        """Once our cloud's services are there, the switch is theirs."""
        return set() if services.are_ours(host, services.NODE) else ovs.other_switches(host)
