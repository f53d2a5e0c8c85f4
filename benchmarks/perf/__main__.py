"""usage: python -m perf [KEY...]. Runs ours and each peer in turn, and writes the medians to reports/bench.json."""

import json
import os
import re
import statistics
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from perf import captures, cpe, dpdk, growth, kernel, reports
from perf.rig import Rig, output

ROOT = Path(__file__).parents[2]
REPORT = ROOT / "reports/bench.json"
ROUNDS, SECONDS = 5, 2

Measure = Callable[[Rig], float]


@dataclass(frozen=True)
class Contest:
    unit: str
    target: str
    ours: Measure
    peers: dict[str, Measure]  # the ratio is to the highest of them; with none, ours stands alone
    rounds: int = ROUNDS
    beside: dict[str, Measure] = field(default_factory=dict)  # ours in another way, which has no target


CONTESTS = {
    "dpdk_vs_testpmd": Contest("pps", "≥ 1.2", dpdk.our_ring_pps, {"flowgen": dpdk.flowgen_pps}, 9),
    "kernel_vs_best_peer": Contest(
        "pps",
        "≥ 3",
        kernel.our_pps,
        {"iperf3": kernel.iperf3_pps, "MGEN": kernel.mgen_pps, "sockperf": kernel.sockperf_pps},
        beside={"ours without segmentation": partial(kernel.our_pps, segments=False)},
    ),
    "floor_vs_sockperf": Contest("µs", "≤ 0.1", kernel.our_median_us, {"sockperf": kernel.sockperf_median_us}),
    "router_vs_testpmd": Contest("pps", "≥ 1.0", dpdk.our_router_pps, {"mac": dpdk.mac_pps}, 25),
    "router6_vs_testpmd": Contest("pps", "≥ 0.7", dpdk.our_router6_pps, {"mac": dpdk.mac_pps}, 9),
    "cpe_vs_testpmd": Contest("pps", "≥ 0.5", cpe.our_pps, {"mac": dpdk.mac_pps}, 9),
    "cpe_vs_nftables": Contest("pps", "≥ 5", cpe.our_pps, {"nftables": cpe.nftables_pps}),
    "memory_10x": Contest(
        "kB", "≤ 1.05", lambda rig: kernel.our_peak_kb(rig, 5), {"a tenth": lambda rig: kernel.our_peak_kb(rig, 0.5)}, 3
    ),
    "flows_memory_10x": Contest(
        "MB", "≤ 10", partial(growth.flows_mb, 480_000), {"a tenth": partial(growth.flows_mb, 48_000)}, 3
    ),
    "tenants_memory_10x": Contest(
        "MB", "≤ 10", partial(growth.tenants_mb, 10), {"a tenth": partial(growth.tenants_mb, 1)}, 1
    ),
    "analyze_vs_tshark": Contest("pps", "≥ 1.0", captures.our_pps, {"tshark": captures.tshark_pps}, 3),
    "analyze_memory_10x": Contest(
        "MB", "≤ 1.05", partial(captures.our_peak_mb, 500_000), {"a tenth": partial(captures.our_peak_mb, 50_000)}, 1
    ),
    "report_1000_trials_s": Contest("s", "≤ 10", partial(reports.report_seconds, 1000), {}, 3),
    "report_10x": Contest(
        "s", "≤ 12", partial(reports.report_seconds, 10_000), {"a tenth": partial(reports.report_seconds, 1000)}, 3
    ),
    "report_1000_trials_mb": Contest("MB", "≤ 250", partial(reports.report_mb, 1000), {}, 1),
    "trend_4000_runs_mb": Contest("MB", "≤ 400", partial(reports.trend_mb, 4000), {}, 1),
    "trend_365_runs_s": Contest("s", "≤ 10", partial(reports.trend_seconds, 365), {}, 3),
    "trend_10x": Contest(
        "s", "≤ 12", partial(reports.trend_seconds, 4000), {"a tenth": partial(reports.trend_seconds, 400)}, 3
    ),
}


def _build(source: str, folder: Path, *options: str) -> Path:
    output("meson", "setup", folder, ROOT / source, *options)
    output("meson", "compile", "-C", folder)
    return next(path for path in folder.glob("vcpe-*") if path.is_file())


def _hold(rig: Rig, key: str, contest: Contest) -> tuple[float, dict[str, object]]:
    entrants = {"ours": contest.ours, **contest.peers, **contest.beside}
    rounds = [{name: round(measure(rig), 3) for name, measure in entrants.items()} for _ in range(contest.rounds)]
    medians = {name: statistics.median(found[name] for found in rounds) for name in entrants}
    best = max((medians[name] for name in contest.peers), default=1)
    ratio, beside = round(medians["ours"] / best, 3), {name: round(medians[name] / best, 3) for name in contest.beside}
    bound = float(contest.target[2:])
    met = ratio >= bound if contest.target.startswith("≥") else ratio <= bound
    figures = ", ".join(f"{name} {value:,.10g}" for name, value in medians.items())
    each = [round(it["ours"] / max((it[name] for name in contest.peers), default=1), 3) for it in rounds]
    verdict = f"{'meets' if met else 'MISSES'} {contest.target}"
    verdict += "".join(f"; {name} {value}" for name, value in beside.items())
    print(f"{key}: {ratio}, which {verdict} (rounds {min(each)} to {max(each)}; {contest.unit}: {figures})")
    details = {"target": contest.target, "met": met, "unit": contest.unit, "medians": medians, "beside": beside}
    return ratio, details | {"spread": [min(each), max(each)], "rounds": rounds}


def _store(key: str, ratio: float, details: dict[str, object], cpu_count: int) -> None:
    """Each as it comes, so that one that cannot be measured does not take the earlier ones along."""
    earlier = json.loads(REPORT.read_text()) if REPORT.exists() else {}
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    report = earlier | {
        key: ratio,
        "machine": f"{next(iter(processor), os.uname().machine)}, {cpu_count} CPUs",
        "dpdk": output("pkg-config", "--modversion", "libdpdk").strip(),
        "details": earlier.get("details", {}) | {key: details},
    }
    REPORT.write_text(json.dumps(report, indent=1, ensure_ascii=False) + "\n")


def main(keys: list[str]) -> None:
    cpus = sorted(os.sched_getaffinity(0))
    if unknown := set(keys) - set(CONTESTS):
        raise SystemExit(f"{min(unknown)}: no such benchmark. Use any of: {', '.join(CONTESTS)}.")
    if len(cpus) < 2 or os.geteuid() != 0:
        raise SystemExit("The benchmarks need root and two CPUs. Use make bench.")
    if not keys:
        REPORT.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rig = Rig(
            folder=folder,
            tester=_build("benchmarks/tester", folder / "tester"),
            dpdk_tester=_build("benchmarks/tester", folder / "dpdk-tester", "-Ddpdk=true"),
            router=_build("vnf_images/dpdk-router", folder / "router"),
            cpus=(cpus[-2], cpus[-1]),
            seconds=SECONDS,
        )
        for key in keys or CONTESTS:
            _store(key, *_hold(rig, key, CONTESTS[key]), len(cpus))


main(sys.argv[1:])
