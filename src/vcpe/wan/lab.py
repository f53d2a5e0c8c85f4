"""Building a WAN in the local lab: a switch of its own, with a bridge for each router."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from vcpe.host import daemons, ledger, namespaces, ovs, parts
from vcpe.host.ledger import Entry
from vcpe.host.namespaces import LinkEnd
from vcpe.host.shell import Host, in_namespace, words
from vcpe.measure.tester import Tester
from vcpe.node.switch import SwitchPlan, start_switch
from vcpe.spec.wan.graph import Network, Scenario, Wan
from vcpe.wan import layout, queues, rules
from vcpe.wan.layout import NAMESPACE, bridge, cable, host_port, link_port

_PREFIX = "wan-"
DATABASE_DAEMON, SWITCH_DAEMON = _PREFIX + ovs.DATABASE_DAEMON, _PREFIX + ovs.SWITCH_DAEMON
_CORE_MTU = 1600
# So that a stall of the switch delays frames, and only a link's own queue drops them.
_PORT_QUEUE = 20_000


def _run_dir(host: Host) -> PurePosixPath:
    return host.state_dir / "wan"


def command(host: Host, tool: str, *arguments: object) -> str:
    if tool == "ovs-appctl":
        arguments = (f"--target={_run_dir(host)}/vswitchd.ctl", *arguments)
    if tool == "ovs-ofctl":
        arguments = ("--protocols=OpenFlow13", *arguments)
    return ovs.command(_run_dir(host), tool, *arguments, timeout_s=50)


def _batch(host: Host, namespace: str | None, tool: str, lines: Iterable[str], purpose: str) -> None:
    host.output(words(*in_namespace(namespace), tool, "-batch", "-"), purpose, stdin="\n".join([*lines, ""]))


def _add_bridges(host: Host, network: Network) -> list[str]:
    """Returns the ports. All are taps: HTB on a veth of the switch would stall its other ports."""
    ports = [(router, *host_port(network, name)) for name, router in network.hosts.items()]
    ports += [(hop[0], *link_port(network, hop)) for hop in network.hops]
    arguments = ["set", "Open_vSwitch", ".", "other_config:flow-limit=0"] * (not network.flow_cache)
    for name in (bridge(network, router) for router in network.routers):
        arguments += ["--", "add-br", name, "--", "set", "Bridge", name, "datapath_type=netdev", "fail_mode=secure"]
    for router, name, number in ports:
        settings = ["type=internal", f"ofport_request={number}", f"mtu_request={_CORE_MTU}"]
        arguments += ["--", "add-port", bridge(network, router), name, "--", "set", "Interface", name, *settings]
    if problems := ovs.add_ports(host, _run_dir(host), arguments):
        raise host.error(f"the WAN's switch refused: {'; '.join(problems)}. {daemons.log_tail(host, SWITCH_DAEMON)}")
    return [name for _, name, _ in ports]


def _join(host: Host, namespace: str | None, pairs: Iterable[tuple[str, str]]) -> None:
    lines = [
        line
        for pair in pairs
        for near, far in (pair, pair[::-1])
        for line in (
            f"qdisc replace dev {near} ingress",
            f"filter add dev {near} ingress u32 match u32 0 0 action mirred egress redirect dev {far}",
        )
    ]
    _batch(host, namespace, "tc", lines, "join the WAN's links")


def _attach_hosts(host: Host, wan: Wan, tester: Tester) -> None:
    network = wan.network
    for name in network.hosts:
        own = layout.host_namespace(network, name) if name in wan.tcp_hosts else None
        if own:
            namespaces.create(host, "wan", own)
        far = LinkEnd(
            namespace=own or tester.namespace, name=cable(network, name), mac=own and layout.mac(network, name)
        )
        namespaces.connect(host, "wan", LinkEnd(namespace=NAMESPACE, name=far.name), far)
        if own:
            address = f"address add {layout.address(network, name)} peer {layout.GATEWAY} dev {far.name}"
            _batch(host, own, "ip", [address, f"route add default via {layout.GATEWAY}"], f"address {name}")
    if network.vcpe:
        qdisc, ingress = words(*in_namespace(tester.namespace), "tc", "qdisc"), words(tester.ports["wan"], "ingress")
        undo, exists = f"{qdisc} del dev {ingress}", f"{qdisc} show dev {ingress} | grep -q ."
        ledger.record(host, Entry(part="wan", kind="change", name="the vCPE's uplink", undo=undo, exists=exists))
        _join(host, tester.namespace, [(tester.ports["wan"], cable(network, network.vcpe))])


def _add_rules(host: Host, network: Network, router: str, lines: list[str]) -> None:
    add = command(host, "ovs-ofctl", "add-flows", bridge(network, router), "-")
    host.output(add, f"give {router} its rules", stdin="\n".join([*lines, "", ""]))


def build(host: Host, wan: Wan, tester: Tester, cpus: tuple[int, ...]) -> None:
    network = wan.network
    parts.begin(host, "wan")
    namespaces.create(host, "wan", NAMESPACE)
    start_switch(host, "wan", SwitchPlan(datapath="userspace", namespace=NAMESPACE, service=False, cpus=cpus), _PREFIX)
    ports = _add_bridges(host, network)
    _batch(host, NAMESPACE, "ip", [f"link set dev {it} txqueuelen {_PORT_QUEUE} up" for it in ports], "raise its ports")
    _attach_hosts(host, wan, tester)
    pairs = [(cable(network, name), host_port(network, name)[0]) for name in network.hosts]
    pairs += [(link_port(network, link.ends)[0], layout.queue_device(network, link.ends)) for link in network.links]
    _join(host, NAMESPACE, pairs)
    for router in network.routers:
        _add_rules(host, network, router, rules.standing_rules(network, router))


def apply(host: Host, network: Network, scenario: Scenario) -> None:
    """The probes come first, since the switch may reset a port's queues as it reconfigures."""
    daemons.require_alive(host, [DATABASE_DAEMON, SWITCH_DAEMON])
    timers = {"enable": "true", "min_tx": str(scenario.probes_ms), "min_rx": str(scenario.probes_ms)}
    ports = [link_port(network, hop)[0] for hop in network.hops]
    probing = [word for port in ports for word in ("--", "set", "Interface", port, *ovs.settings("bfd", timers))]
    quiet = [word for port in ports for word in ("--", "clear", "Interface", port, "bfd")]
    host.output(command(host, "ovs-vsctl", *(probing if scenario.probes_ms else quiet)), "set the WAN's link probes")
    forget = f"{rules.SCENARIO_COOKIE}/-1"
    script = [command(host, "ovs-ofctl", "del-flows", bridge(network, router), forget) for router in network.routers]
    host.output("\n".join(script), "clear the WAN's labels")
    for router in network.routers:
        if lines := rules.scenario_rules(network, scenario, router):
            _add_rules(host, network, router, lines)
    host.output(command(host, "ovs-appctl", "revalidator/purge"), "empty the WAN's flow cache")
    _batch(host, NAMESPACE, "tc", queues.tc_commands(network, scenario), "shape the WAN's links")
    if scenario.probes_ms:
        up = [word for port in ports for word in ("--", "wait-until", "Interface", port, "bfd_status:state=up")]
        host.attempt(ovs.command(_run_dir(host), "ovs-vsctl", *up))  # the audit tells of one that stays down
