"""vcpe tune's own steps, on a made-up node in place of the lab."""

from support.hosts import local, local_audit
from support.samples import both_ways, campaign_file
from vcpe.records.node_view import NodeView, Usage
from vcpe.spec.loader import load_campaign
from vcpe.spec.plan import estimate_seconds
from vcpe.store import recorder
from vcpe.tune import folder as searches
from vcpe.tune.outputs import write_outputs
from vcpe.tune.steps import Clock, next_step

SLA = {"metric": "latency_p50", "max": "100 us"}
SPACE = {"datapath": ["userspace", "dpdk"], "pmd_sleep": ["0 us", "50 us", "500 us"]}
AUDITS = {"userspace": local_audit("baseline"), "dpdk": local_audit("tuned")}


class KilledError(Exception):
    pass


def showing(delay_us, cpus=1.0, **changes):
    usage = Usage(span_s=1, switch=cpus, functions=0, kernel=0)
    return both_ways([round(1000 * delay_us)] * 1000, **changes), NodeView(usage=usage)


def by_sleep(block, trial):
    knobs = block.profile.knobs
    found = {0: (20, 1.0), 50: (70, 0.4), 500: (400, 0.2)}[knobs.pmd_sleep] if knobs.has_pmds else (150, 0.1)
    return showing(found[0] + trial.round % 2, found[1])


def begin(tmp_path, **keys):
    keys = {"profiles": "baseline", "gates": SLA, "tune": SPACE, "repetitions": 3} | keys
    searches.begin(tmp_path / "search", load_campaign(campaign_file(tmp_path, **keys)), "local", resume=False)
    return tmp_path / "search"


def drive(folder, node, budget_s=None, machine=None, ran=None):
    """`node` gives what a trial shows. `ran` gets each trial that was run. Returns the outputs, and the time taken."""
    clock, now, machine = Clock(began=0, budget_s=budget_s), 0, machine or local()
    while (step := next_step(folder, {machine.vars.name: machine}, clock, now)).blocks:
        clock, now = step.clock, now + 2 * estimate_seconds(step.blocks)
        for block, trial in ((it, trial) for it in step.blocks for trial in it.trials):
            audit, record = AUDITS["dpdk" if block.profile.knobs.has_pmds else "userspace"], None
            while record is None or recorder.needs_retry(step.run, record):
                seen, view = node(block, trial)
                attempt = recorder.next_attempt(step.run, trial.id)
                record = recorder.save_attempt(step.run, trial, seen, audit, attempt, view)
            if ran is not None:
                ran.append((step.run.name, trial.id, block.profile))
    return write_outputs(folder), now
