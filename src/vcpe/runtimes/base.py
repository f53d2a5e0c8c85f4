"""The one interface of a runtime."""

import abc
from collections.abc import Sequence
from typing import ClassVar

from vcpe.errors import InputError, Obstacle
from vcpe.host.shell import Host
from vcpe.node.machine import Machine
from vcpe.records.audit import ServerView
from vcpe.spec.host_vars import HostVars
from vcpe.spec.plan import Block
from vcpe.spec.testbed import Step


class Runtime(abc.ABC):
    # The file of the role "node" that deploys a chain. It leaves a `Running` in node_chain.running.
    tasks: ClassVar[str]
    has_guests: ClassVar[bool]
    # What a node must have: sets of lab_packages, and "router", our DPDK program.
    needs: ClassVar[frozenset[str]] = frozenset()

    def tester_needs(self, node: HostVars) -> set[str]:
        """The same, for what the tester's host does on this node's behalf."""
        return set()

    def check_vars(self, node: HostVars, steps: Sequence[Step]) -> None:  # noqa: B027
        """Refuses a node whose host vars lack what these steps need."""

    def check_load(self, node: HostVars, blocks: Sequence[Block]) -> None:  # noqa: B027
        """Refuses blocks that would do harm there."""

    def check_machine(self, machine: Machine) -> None:
        """Refuses a host that cannot run it. The tester's host is checked too, as it may build the images."""
        if self.has_guests and machine.facts.architecture != "x86_64":
            raise InputError(f"{machine.vars.name}: the routers' images are for x86-64. Set lab_runtime: namespace.")

    def check_cloud(self, machine: Machine, steps: Sequence[Step]) -> None:  # noqa: B027
        """Refuses what a cloud that exists already cannot do."""

    def cloud_obstacles(self, machine: Machine, steps: Sequence[Step]) -> list[Obstacle]:
        """The same as a list, with what may change until a run, such as the free quota."""
        return []

    def servers(self, node: HostVars) -> list[ServerView]:
        """The node's VNFs, as a cloud tells of them."""
        return []

    def consoles(self, node: HostVars) -> str:
        """What guests that do not forward have printed."""
        return ""

    @abc.abstractmethod
    def foreign_switches(self, host: Host) -> set[str]:
        """The process ids of the switches on a node that are not this runtime's."""
