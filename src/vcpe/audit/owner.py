"""What the owner of a node that others built meant its CPUs to do."""

import re
from collections.abc import Callable, Iterator

from vcpe.audit.system import CPUSET_ISOLATED, SERVICE_CPUSETS, TUNED_PROFILE, TUNED_VARIABLES, System
from vcpe.cpus.lists import parse_cpu_mask, parse_kernel_cpus
from vcpe.records.facts import Facts

Sources = Iterator[tuple[str, set[int]]]


def booted_cpus(facts: Facts, parameter: str) -> set[int]:
    """Without the flags of isolcpus."""
    items = [it for it in facts.boot_value(parameter).split(",") if it not in ("nohz", "domain", "managed_irq")]
    return _or_none(lambda: parse_kernel_cpus(",".join(items), max(facts.cpu_ids, default=0))) & facts.cpu_ids


def booted_isolated(facts: Facts) -> set[int]:
    """Those that the scheduler leaves alone. The flag domain is implied only where isolcpus has no other."""
    flags = {"nohz", "domain", "managed_irq"}.intersection(facts.boot_value("isolcpus").split(","))
    return booted_cpus(facts, "isolcpus") if not flags or "domain" in flags else set()


def _or_none(read: Callable[[], tuple[int, ...]]) -> set[int]:
    """The kernel, systemd and tuned all ignore a list that they cannot read."""
    try:
        return set(read())
    except ValueError:
        return set()


def _listed(text: str | None, facts: Facts) -> set[int]:
    return _or_none(lambda: parse_kernel_cpus(text or "", max(facts.cpu_ids, default=0)))


def _all_but(kept: set[int], facts: Facts) -> set[int]:
    return facts.cpu_ids - kept if kept else set()


def isolated_by_cpuset(facts: Facts, system: System) -> set[int]:
    return _listed(system.value(CPUSET_ISOLATED), facts)


def spared_by_services(facts: Facts, system: System) -> set[int]:
    """Those on which init starts nothing."""
    init = next((set(task.cpus) for task in system.tasks if task.tid == 1), set())
    slices = (_listed(system.value(path), facts) for path in SERVICE_CPUSETS)
    limits = (init, booted_cpus(facts, "systemd.cpu_affinity"), *slices)
    return set().union(*(_all_but(cpus, facts) for cpus in limits))


def _declared(facts: Facts, system: System) -> Sources:
    yield "isolcpus", booted_cpus(facts, "isolcpus")
    yield "nohz_full", booted_cpus(facts, "nohz_full")
    yield "tuned", _all_but(_or_none(lambda: parse_cpu_mask(facts.boot_value("tuned.non_isolcpus"))), facts)
    for profile in (system.value(TUNED_PROFILE) or "").split():
        line = system.files.get(TUNED_VARIABLES.replace("*", profile), "")
        yield "tuned", _listed(re.sub(r"^isolated_cores\s*=|[\"']", "", line), facts)
    yield "isolcpus" if booted_isolated(facts) else "a cpuset", system.cpu_set("isolated")
    yield "a cpuset", isolated_by_cpuset(facts, system) - booted_isolated(facts)


def _implied(facts: Facts, system: System) -> Sources:
    yield "the affinity of its services", spared_by_services(facts, system)
    yield "rcu_nocbs", booted_cpus(facts, "rcu_nocbs")


def quiet_cpus(facts: Facts, system: System) -> dict[str, set[int]]:
    """By what says so. Many offload RCU for more CPUs than they mean to keep quiet, so that counts last."""
    found: dict[str, set[int]] = {}
    for name, cpus in _declared(facts, system):
        if set() < cpus & facts.cpu_ids < facts.cpu_ids:
            found[name] = found.get(name, set()) | cpus & facts.cpu_ids
    return found or next(({name: cpus} for name, cpus in _implied(facts, system) if set() < cpus < facts.cpu_ids), {})
