"""Made-up hosts for the unit tests: a small local machine and a two-socket server."""

import dataclasses

from vcpe.audit import pmd
from vcpe.audit.intent import plan_intent
from vcpe.audit.judge import judge
from vcpe.audit.observe import Observation, SeenVnf
from vcpe.audit.switch import Port, Switch
from vcpe.audit.system import Irq, System, Task
from vcpe.cpus.lscpu import Cpu
from vcpe.host.nics import Nic
from vcpe.host.shell import Host
from vcpe.node.machine import Machine, describe_server
from vcpe.node.site import Site
from vcpe.records.facts import Facts
from vcpe.runtimes.table import RUNTIMES
from vcpe.spec.host_vars import read_host_vars
from vcpe.spec.profiles import Profile, shipped_profile
from vcpe.spec.topology import inventory_topology

PORTS = {"lan": "0000:81:00.0", "wan": "0000:81:00.1"}
CPU = "/sys/devices/system/cpu"
SWITCH, ROUTER = 100, 200


def facts(cpu_count=2, **changes):
    return Facts(
        distribution="Debian GNU/Linux 12 (bookworm)",
        distribution_id="debian",
        release="12",
        architecture="x86_64",
        kernel="6.1.0",
        boot_parameters=(),
        cpu_model="A CPU",
        cpus=[Cpu(id=cpu, core=cpu, node=0) for cpu in range(cpu_count)],
        allowed_cpus=range(cpu_count),
        isolated_cpus=(),
        memory_mb={0: 8192},
        **dict.fromkeys(
            ["virtual", "gigantic_pages", "realtime", "systemd", "kvm", "kernel_datapath", "vhost_net"], False
        ),
    ).model_copy(update=changes)


def host_vars(name="node", profile="tuned", **variables):
    return read_host_vars({"name": name, "is_node": True, "is_tester": False, "profile": profile} | variables)


def local(host=None):
    return Machine(vars=host_vars(is_tester=True, local=True), facts=host or facts())


def server_facts(**changes):
    """Two sockets of four cores. CPUs n and n + 8 are siblings, and 4 to 7 are on node 1."""
    cpus = tuple(Cpu(id=cpu, core=cpu % 8, socket=cpu % 8 // 4, node=cpu % 8 // 4) for cpu in range(16))
    has = dict.fromkeys(["gigantic_pages", "systemd", "kvm", "kernel_datapath", "vhost_net"], True)
    return facts(16, **{"cpus": cpus, "memory_mb": {0: 16384, 1: 16384}} | has | changes)


def server(profile="tuned", host=None, driver="ice", wan=None, **variables):
    cards = [Nic(name=f"ens1f{index}", pci=pci, driver=driver, node=1) for index, pci in enumerate(PORTS.values())]
    cards[1] = cards[1].model_copy(update=wan or {})
    node = host_vars(profile=profile, **{"ports": PORTS} | variables)
    return describe_server(node, host or server_facts(), cards, list(node.ports.by_side().values()))


def layout(profile="tuned", topology="single", host=None, machine=None, **knobs):
    images = {"linux": "/linux.img", "dpdk": "/dpdk.img"}
    site = Site(machine=machine or local(host), router_program="/bin/router", router_images=images)
    derived = shipped_profile(profile).derive(profile, knobs)
    return RUNTIMES[site.machine.vars.runtime].plan(Host("node", None), site, derived, inventory_topology(topology))


@dataclasses.dataclass(frozen=True)
class Scene:
    """A host of an inventory, the profile that it should be in, and what runs on it."""

    machine: Machine
    profile: Profile
    seen: Observation
    no_hugepages_because: str | None = None
    servers: tuple = ()

    def audit(self):
        known = {"servers": self.servers, "no_hugepages_because": self.no_hugepages_because}
        seen = dataclasses.replace(self.seen, facts=self.machine.facts, ports=self.machine.ports, **known)
        return judge(plan_intent(self.machine, self.profile, len(self.servers)), seen)


def task(pid, name, cpus, tid=None, **more):
    return Task(pid=pid, tid=tid or pid, name=name, cpus=tuple(cpus), **{"last_cpu": min(cpus)} | more)


def huge(switch, router):
    """Each has one page, and the switch maps the router's for each of two ports."""
    return {
        f"/proc/{switch}/status": "HugetlbPages: 6144 kB",
        f"/proc/{switch}/smaps_rollup": "Private_Hugetlb: 2048 kB",
        f"/proc/{router}/status": "HugetlbPages: 2048 kB",
        f"/proc/{router}/smaps_rollup": "Private_Hugetlb: 0 kB",
    }


def local_evidence(profile="tuned", host=None):
    files = {"/proc/irq/default_smp_affinity": "3", "/sys/devices/virtual/workqueue/cpumask": "3"}
    files["/sys/devices/system/clocksource/clocksource0/current_clocksource"] = "tsc"
    if profile == "baseline":
        system = System(files, (task(SWITCH, "ovs", (0, 1)),), ())
        seen = Observation(None, system, Switch(SWITCH, True, "userspace"), (SeenVnf("r1", "linux", 0),))
    else:
        tasks = (task(SWITCH, "ovs", [0]), task(SWITCH, "pmd-c01/id:8", [1], 101), task(ROUTER, "router", [0]))
        switch = Switch(SWITCH, True, "dpdk", pollers=[], polling={})
        seen = Observation(
            None, System(files | huge(SWITCH, ROUTER), tasks, ()), switch, (SeenVnf("r1", "dpdk", 0, ROUTER),)
        )
    return Scene(local(host), shipped_profile(profile), seen)


def local_audit(profile, host=None):
    return local_evidence(profile, host).audit()


def tuned_server_evidence():
    """A PMD on CPUs 4 and 12, and a guest on 5 and 13. The plan also isolates 6 and 14, for a second router."""
    house = (0, 1, 2, 3, 7, 8, 9, 10, 11, 15)
    files = huge(SWITCH, ROUTER) | {
        f"{CPU}/isolated": "4-6,12-14",
        f"{CPU}/nohz_full": "4-6,12-14",
        f"{CPU}/cpuidle/current_driver": "none",
        f"{CPU}/cpufreq/policy0/scaling_governor": "performance",
        f"{CPU}/cpufreq/policy1/scaling_governor": "performance",
        f"{CPU}/cpufreq/boost": "0",
        f"{CPU}/cpufreq/policy0/boost": "1",
        "/proc/irq/default_smp_affinity": "8f8f",
        "/sys/devices/virtual/workqueue/cpumask": "8f8f",
        "/sys/devices/system/clocksource/clocksource0/current_clocksource": "tsc",
        "/sys/devices/system/node/node0/hugepages/hugepages-1048576kB/nr_hugepages": "1",
        "/sys/devices/system/node/node1/hugepages/hugepages-1048576kB/nr_hugepages": "3",
        "/sys/kernel/iommu_groups/0/type": "identity",
        "/sys/kernel/security/lsm": "capability,apparmor",
    }
    vcpus = (task(ROUTER, "CPU 0/KVM", [13], 201), task(ROUTER, "CPU 1/KVM", [5], 202, priority=1))
    tasks = (
        *(task(SWITCH, "ovs", house), task(SWITCH, "pmd-c04", [4], 101), task(SWITCH, "pmd-c12", [12], 102)),
        *(task(ROUTER, "qemu-system-x86", house), *vcpus),
        *(task(10 + cpu, f"rcuop/{cpu}", house, in_kernel=True) for cpu in range(16)),
        task(40, "ksoftirqd/4", [4], in_kernel=True, movable=False),
        task(42, "ktimers/5", [5], in_kernel=True, movable=False, priority=2),
        task(41, "roams", range(16)),
    )
    guest_files = {f"{CPU}/isolated": "1", f"{CPU}/nohz_full": "1", "/proc/90/maps": "librte_eal"}
    guest = System(guest_files, (task(90, "vcpe-router", [1]), task(1, "init", [0])), (Irq(4, "ttyS0", (0,)),))
    switch = Switch(
        SWITCH,
        True,
        "dpdk",
        ports={"lan": Port("dpdk", 1), "r1-lan": Port("dpdkvhostuserclient", 1, "/r1.sock", 0o755, True)},
        pollers=[poller(4, "lan"), poller(12, "r1-lan")],
        polling={4: True, 12: True},
    )
    disks = ("nvme0q5", "mpt2sas0-msix4", "mpt3sas0-msix4", "mpi3mr0-msix4", "qla2xxx15_qpair4", "lpfc:4")
    system = System(files, tasks, (Irq(30, "eno1-rx", (0,)), *(Irq(31, name, (4,)) for name in disks)))
    host = server_facts(realtime=True, boot_parameters=("idle=poll", "clocksource=tsc", "hugepages=0:1,1:3"))
    seen = Observation(None, system, switch, (SeenVnf("r1", "dpdk", 0, ROUTER, vcpus, guest),))
    return Scene(server(host=host, driver="vfio-pci"), shipped_profile("tuned"), seen)


def poller(cpu, port, numa_node=1, isolated=True):
    return pmd.Poller(numa_node, cpu, isolated, (pmd.RxQueue(port, 0),))


def altered(evidence, files=(), tasks=(), irqs=(), host=(), switch=(), router=(), guest=(), platform=(), **fields):
    """The same evidence with some of it replaced. A task replaces the one with its id."""

    def change(system, files=(), tasks=(), irqs=()):
        every = {each.tid: each for each in (*system.tasks, *tasks)}
        return System(system.files | dict(files), tuple(every.values()), (*system.irqs, *irqs))

    seen, first = evidence.seen, evidence.seen.routers[0]
    system = change(seen.system, files, tasks, irqs)
    own = {"vcpus": tuple(each for each in system.tasks if each.name.startswith("CPU "))}
    own["guest"] = first.guest and change(first.guest, **dict(guest))
    seen = Observation(
        None,
        system,
        None if switch is None else dataclasses.replace(seen.switch, **dict(switch)),
        () if router is None else (dataclasses.replace(first, **own | dict(router)),),
        platform=dict(platform),
    )
    machine = evidence.machine.model_copy(update={"facts": evidence.machine.facts.model_copy(update=dict(host))})
    return dataclasses.replace(evidence, **{"seen": seen, "machine": machine} | fields)


CONTROLLER = {"name": "controller", "address": "192.0.2.10", "public_address": "192.0.2.10"}
ON_CLOUD = {"runtime": "openstack", "cloud_host": "node", "controller": CONTROLLER}
EDGES = {side: {"physnet": side, "vlan": 100} for side in ("lan", "wan")}
EXISTING = {"runtime": "openstack", "cloud_host": "node", "cloud": "theirs", "networks": EDGES}
