import json
import runpy
import subprocess
import sys

import pytest

from support import ROOT
from support.samples import campaign_file, measurement, steady, stored_run, stream
from vcpe.analysis.summary import summarise
from vcpe.errors import InputError
from vcpe.measure.activity import Sample, find_activity
from vcpe.measure.clocks import ClockMatch
from vcpe.records.measurement import TimedFrame
from vcpe.spec.loader import load_campaign

SAMPLER = ROOT / "roles/tester/files/sample.py"
SECOND = 10**9
INTERRUPTS = """           CPU0       CPU2       CPU3
 24:          5        100       1000  IO-APIC   4-edge      ttyS0
LOC:          7        200       2000   Local timer interrupts
ERR:          9
"""


def test_interrupts_are_those_of_the_chosen_cpus_also_where_one_is_offline():
    count = runpy.run_path(SAMPLER)["interrupts"]
    assert [count(INTERRUPTS, cpus) for cpus in ({0}, {2}, {2, 3})] == [12, 300, 3300]


def test_the_sampler_reads_this_kernel_and_ends_by_itself(tmp_path):
    options = ["--period=0.05", "--longest=0.3", f"--switch={tmp_path}", "--cpus", "0"]
    done = subprocess.run([sys.executable, SAMPLER, *options], capture_output=True, text=True, timeout=60, check=True)
    first, *_, last = (json.loads(line)["counts"] for line in done.stdout.splitlines())
    assert set(first) == {"interrupts", "steal_ms", "context_switches"}
    assert last["context_switches"] > first["context_switches"]


@pytest.mark.parametrize("lead_s", [0, 37])
def test_a_spike_gets_the_rates_of_its_own_period_on_the_nodes_clock(lead_s):
    samples = [
        Sample(unix_ns=(n + lead_s) * SECOND, own_cpu_ns=n * 10**6, counts={"interrupts": 100 * n + 900 * (n > 4)})
        for n in range(10)
    ]
    frames = [(4.5, 9_000_000), (4.7, 8_000_000), (2.2, 50_000), (20, 40_000)]
    worst = [TimedFrame(sequence=0, sent_unix_ns=int(at * SECOND), delay_ns=delay) for at, delay in frames]
    seen = measurement(stream("upstream", worst=worst)).model_copy(
        update={"started_unix_ns": SECOND + 5, "duration_ns": 7 * SECOND}
    )
    found = find_activity(samples, seen, ClockMatch(of_node=[(0, lead_s * SECOND)]), 1, [1])
    assert [(spike.delay_ns, spike.rates["interrupts"]) for spike in found.spikes] == [(9_000_000, 1000), (50_000, 100)]
    assert (found.usual, found.cost_percent) == ({"interrupts": 100}, 0.1)
    assert find_activity(samples, seen, ClockMatch(of_node=[(0, 99 * SECOND)]), 1, [1]) is None


def test_a_campaign_measures_what_sampling_costs(tmp_path):
    def attempts(trial):
        return [steady((50_000 + trial.round) * (11 if trial.sampling_s else 10))]

    summary = summarise(stored_run(tmp_path, attempts, sampling=["off", "100 ms"], repetitions=3))
    costs = [(it.candidate, it.factors, it.ratio) for it in summary.sampling_costs if it.metric == "latency_mean"]
    assert costs == [(name, {"sampling": "0.1 s"}, pytest.approx(1.1)) for name in ("baseline", "tuned")]


@pytest.mark.parametrize("keys", [{"sampling": "1 ms"}, {"sampling": 1}, {"sampling": "100 ms", "duration": "16 h"}])
def test_a_bad_period_is_refused(tmp_path, keys):
    with pytest.raises(InputError, match=r":\d+: sampling"):
        load_campaign(campaign_file(tmp_path, **keys))
