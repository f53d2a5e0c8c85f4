"""The rules for routers that are Nova's servers: its view of each, against libvirt's, the threads' and the plan."""

from vcpe.audit import knobs
from vcpe.audit.checks import AuditCheck, Problems
from vcpe.audit.evidence import AuditEvidence
from vcpe.audit.knobs import NOT_RUNNING, Reading
from vcpe.audit.observe import SeenVnf
from vcpe.cpus.lists import cpu_list
from vcpe.records.audit import PortView, ServerView
from vcpe.text import counted, listed
from vcpe.vnfs.base import IMPLEMENTATIONS

_SMALL_PAGE_KB = 4


def _ports(evidence: AuditEvidence) -> list[PortView]:
    return [port for server in evidence.seen.servers for port in server.ports]


def _share(held: list[bool]) -> bool | str:
    return any(held) and (all(held) or "partly")


def datapath(evidence: AuditEvidence) -> Reading:
    if not evidence.intent.foreign:
        return knobs.datapath(evidence)
    by_binding = {("ovs", "system"): "kernel", ("ovs", "netdev"): "userspace", ("vhostuser", "netdev"): "dpdk"}
    kinds = {by_binding.get((port.vif_type or "", port.datapath_type or "")) for port in _ports(evidence)}
    if len(kinds) != 1:
        return Reading(None if kinds else NOT_RUNNING)
    stands_in = (evidence.wanted.datapath, kinds) == ("kernel", {"userspace"})
    return Reading(kinds.pop(), "by the ports' binding", "the cloud's node is set up so" if stands_in else None)


def router(evidence: AuditEvidence) -> Reading:
    has_own = any(server.router not in IMPLEMENTATIONS for server in evidence.seen.servers)
    if any(each.guest for each in evidence.seen.routers) and not has_own:
        return knobs.router(evidence)
    found = " and ".join(sorted({server.router for server in evidence.seen.servers}))
    own = "the inventory names a router of its own" if has_own else None
    return Reading(found, "by its image", own) if found else Reading(NOT_RUNNING)


def pinning(evidence: AuditEvidence) -> Reading:
    """By Nova's view, because a vCPU that floats over one shared CPU looks pinned. nova_pinning tests that view."""
    servers, wanted = evidence.seen.servers, evidence.wanted
    held = [len(server.pinning) == server.vcpus for server in servers]
    places = [
        f"{it.name} on CPU {cpu_list(it.pinning.values())}" if it.pinning else f"{it.name} floats" for it in servers
    ]
    if not evidence.intent.unjudged and (
        pmds := [task for task in evidence.switch_workers if task.name.startswith("pmd")]
    ):
        cpus = {cpu for task in pmds for cpu in task.cpus}
        places.insert(0, f"switch on CPU {cpu_list(cpus)}")
        if wanted.pinning and evidence.intent.placement and cpus != set(evidence.intent.placement.pmds):
            return Reading("not as planned", "; ".join(places))
    room = evidence.intent.nova.pinned_servers
    reason = None
    if wanted.pinning and not all(held) and held == [index < room for index in range(len(held))]:
        floating = listed(server.name for server in servers[room:])
        dedicated = counted(len(evidence.intent.nova.dedicated_cpus), "CPU")
        reason = f"the machine has {dedicated} to dedicate, which leaves none for {floating}"
    return Reading(_share(held), "; ".join(places), reason)


def hugepages(evidence: AuditEvidence) -> Reading:
    if not evidence.intent.foreign:
        return knobs.hugepages(evidence)
    return Reading(_share([_on_hugepages(server) for server in evidence.seen.servers]), "by Nova's view")


def _on_hugepages(server: ServerView) -> bool:
    return (server.page_kb or 0) > _SMALL_PAGE_KB


def server_hosts(evidence: AuditEvidence) -> Problems:
    host = evidence.intent.nova.host
    if any(server.host is None and server.status == "ACTIVE" for server in evidence.seen.servers):
        return None
    return [
        f"{server.name} is {server.status} on {server.host or 'no host'}, and should be ACTIVE on {host}."
        for server in evidence.seen.servers
        if (server.status, server.host) != ("ACTIVE", host)
    ]


def port_bindings(evidence: AuditEvidence) -> Problems:
    if any(port.vif_type is None for port in _ports(evidence)):
        return None
    dpdk, findings = evidence.wanted.datapath == "dpdk", []
    for port in _ports(evidence):
        if (port.vif_type == "vhostuser") != dpdk and not evidence.intent.profile.as_found:
            wanted = "vhostuser" if dpdk else "a tap"
            findings.append(f"{port.name} is bound as {port.vif_type}, not as {wanted}. Check Neutron's datapath_type.")
        if port.status != "ACTIVE":
            findings.append(f"{port.name} is {port.status}. See the log of Neutron's agent.")
    return findings


def nova_pinning(evidence: AuditEvidence) -> Problems:
    if not (evidence.seen.facts.known and (evidence.seen.sees_libvirt or not evidence.intent.foreign)):
        return None
    running, findings = {each.name: each for each in evidence.seen.routers}, []
    for server in evidence.seen.servers:
        if server.name in running:
            findings += _disagreements(server, running[server.name]) + _off_plan(evidence, server, running[server.name])
        else:
            findings.append(f"Nova has {server.name} on {server.host}, but this node's libvirt does not run it.")
    return findings


def _disagreements(server: ServerView, seen: SeenVnf) -> list[str]:
    assert seen.domain
    findings = []
    for vcpu, cpu in server.pinning.items():
        views = {"libvirt": seen.domain.vcpu_cpus.get(vcpu, ())}
        views["its thread"] = seen.vcpus[vcpu].cpus if vcpu < len(seen.vcpus) else ()
        findings += [
            f"Nova has vCPU {vcpu} of {server.name} on CPU {cpu}, but {whose} has it on {cpu_list(cpus) or 'any'}."
            for whose, cpus in views.items()
            if cpus != (cpu,)
        ]
    if server.extra_specs.get("hw:cpu_realtime") == "yes" and not any(task.priority for task in seen.vcpus):
        findings.append(f"The flavor of {server.name} asks for a real-time vCPU, but none of its threads is one.")
    if _on_hugepages(server) != seen.domain.hugepages:
        findings.append(f"Nova and libvirt differ on whether {server.name} has hugepages.")
    return findings


def _off_plan(evidence: AuditEvidence, server: ServerView, seen: SeenVnf) -> list[str]:
    assert seen.domain
    if evidence.intent.unjudged:
        return []
    dedicated, findings = set(evidence.intent.nova.dedicated_cpus), []
    if outside := set(server.pinning.values()) - dedicated:
        findings.append(f"{server.name} is pinned to CPU {cpu_list(outside)}, which the plan does not give to routers.")
    if not server.pinning and (taken := dedicated & {cpu for task in seen.vcpus for cpu in task.cpus}):
        findings.append(f"{server.name} floats over CPU {cpu_list(taken)}, which the plan dedicates.")
    apart = server.extra_specs.get("hw:emulator_threads_policy") == "share"
    if apart and (not seen.domain.emulator_cpus or dedicated & set(seen.domain.emulator_cpus)):
        findings.append(f"The emulator threads of {server.name} may run on dedicated CPUs. Check cpu_shared_set.")
    return findings


DATAPATH_RULES: tuple[knobs.Rule, ...] = (datapath, router, pinning, hugepages)
CHECKS = tuple(
    AuditCheck(find, lambda evidence: evidence.seen.servers) for find in (server_hosts, port_bindings, nova_pinning)
)
