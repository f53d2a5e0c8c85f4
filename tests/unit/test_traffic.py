import re

import pytest

from support.captures import START_NS, call, pcap, udp
from support.samples import campaign_file
from vcpe import addresses
from vcpe.errors import InputError
from vcpe.measure import tester
from vcpe.resources import find_campaign
from vcpe.spec.loader import load_campaign
from vcpe.spec.plan import plan_blocks

SEARCH = {"rate": None, "search": {"max": "1 Mpps"}}


def trials(folder, **keys):
    return plan_blocks(load_campaign(campaign_file(folder, **keys)))[0].trials


def test_calls_are_flows_of_g711_frames(tmp_path):
    up, down = trials(tmp_path, frames="G.711", rate="30 calls", downstream={"flows": 2})[0].traffic.streams
    assert [(it.sizes, it.pps, it.flows) for it in (up, down)] == [((218,), 1500, 30), ((218,), 1500, 2)]


def test_each_neighbour_makes_a_cell_of_its_own(tmp_path):
    found = {trial.factors["neighbour"]: trial.neighbour for trial in trials(tmp_path, neighbours=["None", "cache"])}
    assert found == {"none": None, "cache": "cache"}


@pytest.mark.parametrize(("duration", "interval_s"), [("10 min", None), ("11 min", 60), ("100 h", 180)])
def test_a_long_trial_is_cut_into_intervals(tmp_path, duration, interval_s):
    assert trials(tmp_path, duration=duration)[0].traffic.interval_s == interval_s


def test_the_studys_soak_is_shipped():
    campaign = load_campaign(find_campaign("bt-intel-soak"))
    assert (campaign.duration_s, campaign.interval_s, campaign.trial_count) == (16 * 3600, 60, 2)


def test_a_replay_takes_the_busiest_flows_sizes_and_times_and_needs_no_rate(tmp_path):
    packets = [(START_NS + ns, udp(bytes(size))) for ns, size in ((0, 0), (1000, 954), (8_000_000, 54))]
    (tmp_path / "my call.pcap").write_bytes(pcap(packets + call(range(2), address="2001:2::1"), "cooked"))
    (trial,) = trials(tmp_path, frames="my call.pcap", rate=None)
    stream = trial.traffic.streams[0]
    assert (trial.frame, stream.pps, stream.replay) == ("my call.pcap", 250, "sizes=64:1000:100,at=0:1000:8000000")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"rate": None}, 'has no "rate"'),
        ({"rate": "2.5 calls"}, "whole calls"),
        ({"flows": 0}, "from 1 to 48000"),
        ({"neighbours": "cahce"}, 'Did you mean "cache"?'),
        ({"neighbors": "cpu"}, 'Did you mean "neighbours"?'),
        ({"duration": "1 min", "interval": "3 s"}, "must be 4 s or more"),
        ({"duration": "1 min", "interval": "2 min"}, "longer than the duration"),
        ({"search": {"max": "1 Mpps"}}, "rate cannot be set with a search"),
        ({"rate": None, "search": {"min": "1 kpps"}}, 'has no "max"'),
        ({"rate": None, "search": {"max": "1 kpps", "min": "2 kpps"}}, "min is not below max"),
        ({"rate": None, "search": {"max": "1 Mpps", "loads": 0.5}}, "with the % sign"),
        ({"rate": None, "search": {"max": "1 kpps"}}, "fewer than 10 frames"),
        (SEARCH | {"frames": "call.pcap"}, "keeps its own times"),
        ({"frames": "none.pcap"}, "none.pcap: cannot be read"),
        ({"frames": "cut.pcap"}, "is cut short after packet 49"),
        ({"frames": "one.pcap"}, "holds no IP flow with two packets"),
        ({"frames": "merged.pcap"}, "holds a frame of 30,046 bytes"),
    ],
)
def test_bad_traffic_is_refused_with_its_line(keys, message, tmp_path):
    merged = [(START_NS + n, udp(bytes(30_000))) for n in range(2)]
    files = {
        "call": pcap(call(range(50))),
        "cut": pcap(call(range(50)))[:-1],
        "one": pcap(call([0])),
        "merged": pcap(merged),
    }
    for name, data in files.items():
        (tmp_path / f"{name}.pcap").write_bytes(data)
    with pytest.raises(InputError, match=rf"campaign.yml:\d+: .*{re.escape(message)}"):
        trials(tmp_path, **keys)


def test_poisson_spacing_reaches_the_tester_for_the_direction_that_asks(tmp_path):
    campaign = load_campaign(campaign_file(tmp_path, spacing="Poisson", downstream={"spacing": "even"}))
    plan = tester.Tester(program="t", namespace=None, ports={"lan": "a", "wan": "b"}, cpu=0, spins=False)
    argv = tester.arguments(plan, list(addresses.endpoints(1)), plan_blocks(campaign)[0].trials[0].traffic, "out")
    assert [word.endswith(",poisson") for word in argv if word.startswith("--stream")] == [True, False]
