"""Joining a chain of servers to the tester's cables, and describing it as every runtime does."""

import json
from collections.abc import Collection, Sequence

from vcpe.addresses import SIDES
from vcpe.host import ledger, ovs, parts
from vcpe.host.ledger import Entry
from vcpe.host.shell import Host, words
from vcpe.node.machine import Machine
from vcpe.node.site import Site
from vcpe.node.switch import PortPlanner
from vcpe.records.audit import ServerView
from vcpe.runtimes.guests import query_script
from vcpe.runtimes.openstack.chain_plan import ChainPlan
from vcpe.runtimes.openstack.domains import read_domains
from vcpe.runtimes.openstack.networks import first_vlan
from vcpe.runtimes.openstack.node_plan import INTEGRATION_BRIDGE, RUN_DIR, SWITCH_PID, bridge_name
from vcpe.runtimes.running import CounterSource, Running, RunningSwitch, RunningVnf
from vcpe.spec.host_vars import HostVars


def describe(node: HostVars, plan: ChainPlan) -> Running:
    """As far as the API alone tells."""
    return Running(
        profile=plan.profile.name,
        topology=plan.topology.name,
        endpoints=plan.topology.endpoints({side: first_vlan(node, side, plan.topology) for side in SIDES}),
        tenants=plan.topology.tenants,
        functions=plan.topology.functions,
        vnfs=tuple(RunningVnf(name=server.name) for server in plan.servers),
    )


def _switch_names(servers: Sequence[ServerView]) -> dict[str, str]:
    """Ours by the switch's. Neutron names a port for its kind and its id."""
    ports = [port for server in servers for port in server.ports]
    return {f"{'vhu' if port.vif_type == 'vhostuser' else 'tap'}{port.id[:11]}": port.name for port in ports}


def _pin_queues(host: Host, wanted: dict[str, dict[str, str]]) -> bool:
    """By what the switch has now, because Neutron's agent may have cleared them."""
    listing = ovs.command(RUN_DIR, "ovs-vsctl", "--format=json", "--columns=name,other_config", "list", "Interface")
    found = {name: dict(pairs) for name, (_, pairs) in json.loads(host.output(listing, "list the ports"))["data"]}
    arguments = [
        word
        for name, settings in wanted.items()
        if not settings.items() <= found.get(name, {}).items()
        for word in ("--", "set", "Interface", name, *ovs.settings("other_config", settings))
    ]
    if arguments:
        host.output(ovs.command(RUN_DIR, "ovs-vsctl", *arguments), "pin the routers' queues")
    return bool(arguments)


def _raise_taps(host: Host, ports: Collection[str]) -> bool:
    """The userspace datapath opens a tap as it appears, and may write back the flags from before libvirt raised it."""
    links = json.loads(host.output("ip -json link show", "list the links"))
    down = [link["ifname"] for link in links if link["ifname"] in ports and "UP" not in link["flags"]]
    for name in down:
        host.output(words("ip", "link", "set", "dev", name, "up"), f"raise the tap {name}")
    return bool(down)


def attach(host: Host, machine: Machine, plan: ChainPlan, servers: Sequence[ServerView]) -> tuple[Running, bool]:
    """The cabled ports come and go with the chain, because a PMD that has no port sleeps."""
    node = Site(machine=machine)
    knobs = node.possible(plan.profile.knobs)
    planner = PortPlanner(node, knobs, machine.placement(knobs))
    edges, names = {side: planner.edge(side) for side in SIDES}, _switch_names(servers)
    switch_pid = int(host.output(f"echo {SWITCH_PID}", "find the switch"))
    wanted = [switch_pid, list(names), [edge.plain() for edge in edges.values()]]

    def add_edges() -> None:
        arguments: list[str] = []
        for side, edge in edges.items():
            undo = ovs.command(RUN_DIR, "ovs-vsctl", "--if-exists", "del-port", edge.name)
            ledger.record(host, Entry(part="chain", kind="change", name=f"the port {edge.name}", undo=undo))
            arguments += ["--", "--may-exist", "add-port", bridge_name(side), edge.name, *ovs.interface_arguments(edge)]
        if problems := ovs.add_ports(host, RUN_DIR, arguments):
            raise host.error(f"the switch refused its ports: {'; '.join(problems)}. See /var/log/openvswitch.")
        if knobs.datapath == "dpdk" and not knobs.pinning:
            ovs.free_pmds(host, str(switch_pid), machine.facts.allowed_cpus)

    changed = parts.ensure(host, "chain", wanted, add_edges) | _raise_taps(host, names)
    numa_nodes = {port.name: next(iter(each.numa_nodes), None) for each in servers for port in each.ports}
    changed |= _pin_queues(host, {name: planner.queue_affinity(numa_nodes[ours]) for name, ours in names.items()})

    domains = read_domains(host, servers) or {}
    agents = {name: it.console for name, it in domains.items() if it.console}
    # Our image with a user's template counts as much as a router.
    is_templated = machine.vars.router.template and not machine.vars.router.image
    sources = {
        it.name: CounterSource(
            function="router" if is_templated else function.kind,
            implementation=knobs.router,
            script=query_script(it.name, agent, "counters"),
        )
        for it, (function, _) in zip(plan.servers, plan.topology.placed, strict=True)
        if it.router == knobs.router and (agent := agents.get(it.name))
    }
    seen = {
        "vnfs": tuple(RunningVnf(name=server.name, counters=sources.get(server.name)) for server in servers),
        "switch": RunningSwitch(
            run_dir=RUN_DIR,
            protocols="OpenFlow10,OpenFlow13",
            bridges=(INTEGRATION_BRIDGE, *map(bridge_name, SIDES)),
            ports=names | {edge.name: edge.name for edge in edges.values()},
        ),
        "edge_ports": {side: edge.name for side, edge in edges.items()},
        "processes": {ovs.SWITCH_DAEMON: switch_pid} | {name: domain.pid for name, domain in domains.items()},
    }
    return describe(machine.vars, plan).model_copy(update=seen), changed
