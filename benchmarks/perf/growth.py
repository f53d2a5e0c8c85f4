"""The memory that flows and tenants take."""

import json
import shutil

from perf import dpdk, kernel
from perf.rig import VCPE, Rig, output
from vcpe import addresses, load_run
from vcpe.spec.functions import Stateful
from vcpe.vnfs import stateful

_STREAMS = 10


def flows_mb(flows: int, rig: Rig) -> float:
    """The DPDK firewall's peak, with a table of that size that is full."""
    table, (own,) = Stateful(flows=flows), addresses.routers(1)
    statements = f"{stateful.config(table, [], False, own)}route 198.19.0.0/16 via {dpdk.NEXT_HOP}\n"
    peak = rig.folder / "router-peak"
    with dpdk.router(rig, statements, "/usr/bin/time", "--format=%M", f"--output={peak}") as counters:
        dpdk.offer(rig, [dpdk.stream_option(flows // _STREAMS, 100_000)] * (_STREAMS + 1))
    if not json.loads(counters.read_text())["drops"]["flow_table_full"]:
        raise SystemExit("The flow table did not fill.")
    return float(peak.read_text()) / 1000


def tenants_mb(tenants: int, rig: Rig) -> float:
    """The switch and the VNFs of a tuned lab, as its audit counts them, and the tester's peak."""
    functions = [{"firewall": {"rules": 1000}}, "nat", {"shaper": {"rate": "5 Mbps"}}]
    topology = {"name": "branch", "functions": functions, "tenants": tenants}
    keys = {"profiles": "tuned", "topologies": topology, "frames": 256, "rate": "50 pps", "duration": "1 s"}
    campaign, folder = rig.folder / "tenants.yml", rig.folder / "tenants"
    campaign.write_text(json.dumps(keys | {"repetitions": 1, "quiet_wait": "0 s"}))
    shutil.rmtree(folder, ignore_errors=True)
    output(VCPE, "run", campaign, "-i", "local", "-o", folder)
    costs = load_run(folder).trials[0].audit.costs
    assert costs
    return costs.hugepages_mb + costs.resident_mb + kernel.our_peak_kb(rig, 0.5, tenants) / 1000
