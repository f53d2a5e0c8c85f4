"""Every runtime, and what the hosts of a lab need for theirs."""

from collections.abc import Sequence

from vcpe.runtimes.base import Runtime
from vcpe.runtimes.namespace import Namespaces
from vcpe.runtimes.openstack.runtime import OpenStack
from vcpe.runtimes.qemu import Qemu
from vcpe.spec.host_vars import HostVars, RuntimeName

RUNTIMES: dict[RuntimeName, Runtime] = {"namespace": Namespaces(), "qemu": Qemu(), "openstack": OpenStack()}


def needs_of(host: HostVars, hosts: Sequence[HostVars]) -> list[str]:
    needs = {"any_host", *["server"] * (not host.local), *(RUNTIMES[host.runtime].needs if host.is_node else ())}
    if host.is_tester:
        needs |= {"compiler", *["dpdk"] * (host.tester_backend == "dpdk")}
        needs |= {need for node in hosts if node.is_node for need in RUNTIMES[node.runtime].tester_needs(node)}
    return sorted(needs)
