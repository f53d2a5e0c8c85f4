"""The switch and its ports, for one profile on one node."""

import itertools

from vcpe.addresses import SIDES, Side
from vcpe.cpus import plan as cpu_plan
from vcpe.cpus.lists import cpu_mask
from vcpe.host import daemons, ovs
from vcpe.host.daemons import Daemon
from vcpe.host.ledger import Part
from vcpe.host.ovs import SwitchPort
from vcpe.host.shell import Host, words
from vcpe.model import Model
from vcpe.node.placement import Placement
from vcpe.node.site import EAL_HUGEPAGES, EAL_NO_HUGEPAGES, EAL_OPTIONS, LOCAL_SWITCH_MB, Site
from vcpe.node.switch_knobs import PROGRAMS, settings_of
from vcpe.spec.profiles import Datapath, Knobs

# The switch asks for 262,144 buffers, which then take a 4 KB page each. Given less, it may fail outright.
_MB_WITHOUT_HUGEPAGES = 1152
_SCHEMA = "/usr/share/openvswitch/vswitch.ovsschema"
_FOLDER_VARIABLES = ("OVS_RUNDIR", "OVS_DBDIR", "OVS_LOGDIR", "OVS_SYSCONFDIR", "RUNTIME_DIRECTORY")


class SwitchPlan(Model):
    datapath: Datapath
    namespace: str | None
    service: bool
    cpus: tuple[int, ...] = ()  # for all threads but the pollers; empty for no pinning
    other_config: dict[str, str] = {}


def plan_switch(site: Site, knobs: Knobs, placement: Placement) -> SwitchPlan:
    cpus = placement.pmds[:1] if knobs.datapath == "userspace" else placement.housekeeping
    dpdk = _dpdk_settings(site, knobs) if knobs.datapath == "dpdk" else {}
    return SwitchPlan(
        datapath=knobs.datapath,
        namespace=site.namespace,
        service=site.machine.uses_services,
        cpus=cpus if knobs.pinning else (),
        other_config=dpdk | thread_settings(knobs, placement),
    )


def thread_settings(knobs: Knobs, placement: Placement) -> dict[str, str]:
    return ({"pmd-cpu-mask": cpu_mask(placement.pmds)} if knobs.has_pmds else {}) | settings_of(knobs, of_port=False)


def _dpdk_settings(site: Site, knobs: Knobs) -> dict[str, str]:
    if knobs.hugepages:
        # Without a limit the switch would also take the routers' pages, and other people's. DPDK stays below it.
        limit_mb = LOCAL_SWITCH_MB if site.machine.local else cpu_plan.SERVER_SWITCH_MB + 1
        numa_nodes = {cpu.node or 0 for cpu in site.machine.facts.cpus}
        memory = [*EAL_HUGEPAGES, f"--socket-limit={','.join([str(limit_mb)] * (max(numa_nodes) + 1))}"]
    else:
        memory = [*EAL_NO_HUGEPAGES, "-m", str(_MB_WITHOUT_HUGEPAGES)]
    # Only the cabled cards, so that no other is touched.
    cards = [word for side in SIDES if (card := site.nic(side).devargs) for word in ("-a", card)] or ["--no-pci"]
    return {"dpdk-init": "true", "dpdk-extra": " ".join([*cards, *EAL_OPTIONS, *memory])}


def start_switch(host: Host, part: Part, plan: SwitchPlan, prefix: str = "") -> None:
    """A private one, which leaves the machine's own Open vSwitch and DPDK folders alone. No module manages such."""
    folder = host.state_dir / part
    socket = f"unix:{folder}/db.sock"
    database = Daemon(
        name=prefix + ovs.DATABASE_DAEMON,
        argv=("ovsdb-server", f"{folder}/conf.db", f"--remote=p{socket}", "--verbose=syslog:off"),
        namespace=plan.namespace,
        service=plan.service,
        environment=dict.fromkeys(_FOLDER_VARIABLES, str(folder)),
        ready=("ovs-vsctl", "--timeout=20", "--no-wait", "init"),
    )
    # At the priority that Debian's own service gives it.
    argv = ("nice", "--adjustment=-10", PROGRAMS[plan.datapath == "dpdk"], socket, f"--unixctl={folder}/vswitchd.ctl")
    # It fills this column once it has read its configuration, DPDK's start included.
    ready = ("ovs-vsctl", "--timeout=1", "wait-until", "Open_vSwitch", ".", "datapath_types!=[]")
    own = {
        "name": prefix + ovs.SWITCH_DAEMON,
        "argv": (*argv, "--verbose=syslog:off"),
        "cpus": plan.cpus,
        "ready": ready,
    }

    host.output(words("ovsdb-tool", "create", folder / "conf.db", _SCHEMA), "create the switch's database")
    daemons.start_all(host, part, [database])
    if settings := ovs.settings("other_config", plan.other_config):
        configure = ovs.command(folder, "ovs-vsctl", "--no-wait", "set", "Open_vSwitch", ".", *settings)
        host.output(configure, "configure the switch")
    daemons.start_all(host, part, [database.model_copy(update=own)])


class PortPlanner:
    """Deals the ports' receive queues to the PMDs in turn, each on its own NUMA node."""

    def __init__(self, site: Site, knobs: Knobs, placement: Placement) -> None:
        self._site, self._knobs, self._pmds = site, knobs, placement.pmds
        self._dpdk = knobs.datapath == "dpdk"
        self._node_of = {cpu.id: cpu.node for cpu in site.machine.facts.cpus}
        self._turns = itertools.count()

    def queue_affinity(self, numa_node: int | None, queues: int = 1) -> dict[str, str]:
        near = [cpu for cpu in self._pmds if self._node_of[cpu] == numa_node] or self._pmds
        if not (self._knobs.has_pmds and self._knobs.pinning):
            return {}
        return {"pmd-rxq-affinity": ",".join(f"{it}:{near[next(self._turns) % len(near)]}" for it in range(queues))}

    def edge(self, side: Side, vlan: int | None = None) -> SwitchPort:
        nic = self._site.nic(side)
        return self._port(
            side if (nic.pci and self._dpdk) or not nic.name else nic.name, vlan, nic.node, nic.devargs, None
        )

    def inner(self, name: str, vlan: int, router_cpu: int, socket: str | None) -> SwitchPort:
        return self._port(name, vlan, self._node_of[router_cpu], None, socket)

    def _port(
        self, name: str, vlan: int | None, numa_node: int | None, card: str | None, socket: str | None
    ) -> SwitchPort:
        knobs, queues = self._knobs, 1
        if not knobs.has_pmds:
            return SwitchPort(name=name, vlan=vlan)
        if not self._dpdk:
            kind, options = "afxdp", {}
        elif socket:
            kind, options = "dpdkvhostuserclient", {"vhost-server-path": socket}
        else:
            # This driver sizes its rings as it starts, and ignores what the switch then asks for.
            rings = f",qpairs={knobs.queue_count}" * (knobs.queue_count > 1)
            rings += f",framecnt={knobs.queue_size}" * bool(knobs.queue_size)
            devargs = {"dpdk-devargs": card or f"net_af_packet_{name},iface={name}{rings}"}
            kind, options, queues = "dpdk", devargs | settings_of(knobs, of_port=True), knobs.queue_count
        affinity = self.queue_affinity(numa_node, queues)
        return SwitchPort(name=name, vlan=vlan, type=kind, options=options, other_config=affinity)
