"""ns-2's figures, which must come without its trace being kept anywhere. This needs no lab."""

import dataclasses

import pytest

from support.samples import shell_host
from vcpe.spec.loader import load_campaign
from vcpe.spec.plan import plan_blocks
from vcpe.wan.simulation import simulate

pytestmark = pytest.mark.untimed

# Its trace has 3.9 MB.
CAMPAIGN = """\
network:
  routers: [a, b, c]
  hosts: {near: a, far: c, side: b}
  links:
    - {ends: [a, b], rate: 10 Mbps}
    - {ends: [b, c], rate: 5 Mbps, queue: 20}
paths:
  lsp: {via: [a, b, c]}
flows:
  bulk: {from: near, to: far, rate: 6 Mbps, payload: 500, path: lsp}
  voice: {from: far, to: side, rate: 1 Mbps, payload: 160}
  more: {from: near, to: side, rate: 2 Mbps, payload: 1200}
simulate: true
warmup: 1 s
duration: 2 s
"""
# Sent, received, bit/s, and delay and jitter in ms, as worked out from the whole trace.
FIGURES = {
    "bulk": (3000, 2501, 5e6, 16.1598068772491, 0.2131076),
    "voice": (1563, 1563, 1e6, 0.256, 0),
    "more": (417, 417, 2000133.2220144873, 1.1195515587529985, 0.15993509615387433),
}


def test_the_trace_reaches_neither_a_file_nor_the_control_machine(tmp_path):
    (tmp_path / "trial").mkdir()
    (tmp_path / "wan.yml").write_text(CAMPAIGN)
    campaign, host, answers = load_campaign(tmp_path / "wan.yml"), shell_host(tmp_path), []
    trial = plan_blocks(campaign)[0].trials[0]

    def with_small_files(command, stdin):
        answers.append(host.run(f"ulimit -c 0; ulimit -f 64; {command}", stdin))
        return answers[-1]

    limited = dataclasses.replace(host, run=with_small_files)
    found = simulate(limited, campaign.wan.network, trial.scenario, trial.traffic)
    assert {it.flow: (it.sent, it.received, it.bps, it.delay_ms, it.jitter_ms) for it in found} == {
        flow: pytest.approx(figures, rel=1e-11, abs=1e-11) for flow, figures in FIGURES.items()
    }
    assert sum(len(answer.stdout + answer.stderr) for answer in answers) < 4096
