"""The caveats that come from a rack's network cards, as its audits recorded them."""

import re
from collections.abc import Iterator, Mapping, Sequence

from vcpe.records.audit import Audit
from vcpe.text import listed


def _cards(audit: Audit, fact: str, pattern: str) -> dict[str, str]:
    """Those whose fact matches, by their address."""
    named = ((re.fullmatch(f"NIC (.*) {fact}", name), value) for name, value in audit.platform.items())
    return {name[1]: value for name, value in named if name and re.search(pattern, value)}


def caveats(audits: Mapping[str, Sequence[Audit]]) -> Iterator[str]:
    nodes = [audit for found in audits.values() for audit in found if not audit.local]
    testers = [audit.tester for audit in nodes if audit.tester]
    for audit in (*nodes, *testers):
        if cards := _cards(audit, "driver", "in place of i40e$"):
            yield f"On {audit.node}, DPDK's i40e driver may hold a frame in {listed(cards)} for up to 32 µs."
    for tester in testers:
        if cards := _cards(tester, "interrupt moderation", "Adaptive RX: on|rx-usecs: [1-9]"):
            yield f"{tester.node} moderated the interrupts of {listed(cards)}, and that delay counts as the device's."
        numa_nodes = set(_cards(tester, "NUMA node", r"\d").values())
        with_core = {str(cpu.node) for cpu in tester.host.cpus if cpu.id in tester.host.isolated_cpus}
        if len(numa_nodes) > 1 and not numa_nodes <= with_core:
            yield (
                f"The tester's ports are on NUMA nodes {listed(sorted(numa_nodes))}, and it had no core of its own "
                "on each. The latency through the far ones includes that distance."
            )
