"""What a node spends on its switch and routers."""

from vcpe.audit.evidence import AuditEvidence
from vcpe.host.hugepages import pooled_kb
from vcpe.records.audit import Costs


def find_costs(evidence: AuditEvidence) -> Costs | None:
    seen, system = evidence.seen, evidence.seen.system
    if seen.switch is None:
        return None
    routers = [router.pid for router in seen.routers if router.pid]
    pids = [seen.switch.pid, *routers]
    pollers = [
        *(evidence.switch_workers if seen.switch.has_pmds else ()),
        *(task for router in seen.routers if router.kind == "dpdk" for task in evidence.workers.get(router.name, ())),
    ]
    # This machine's pool may be someone else's. A server's is lost to all else, used or not.
    used_kb = system.own_hugepage_kb(seen.switch.pid) + sum(map(system.hugepage_kb, routers))
    hugepages_kb = used_kb if evidence.intent.local else pooled_kb(system.files)
    return Costs(
        polled_cpus=min(len(pollers), len({cpu for task in pollers for cpu in task.cpus})),
        isolated_cpus=len(evidence.isolated),
        hugepages_mb=hugepages_kb // 1024,
        resident_mb=sum(task.resident_kb for pid in pids for task in system.threads(pid)[:1]) // 1024,
    )
