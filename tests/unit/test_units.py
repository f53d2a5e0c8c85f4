import statistics

import pytest

from vcpe.spec.topology import parse_topology
from vcpe.spec.units import parse_frame, parse_rate, parse_seconds


@pytest.mark.parametrize(("frame", "pps"), [("64", 14_880), ("256", 4_528), ("1518", 812)])
def test_a_bit_rate_counts_preamble_and_gap(frame, pps):
    assert int(parse_rate("10 Mbps").pps(parse_frame(frame))) == pps


def test_imix_is_seven_four_one():
    sizes = parse_frame("IMIX").sizes
    assert sorted(sizes) == [64] * 7 + [594] * 4 + [1518]
    assert statistics.fmean(sizes) == pytest.approx(361.83, abs=0.01)


def test_a_genome_keeps_its_order():
    assert parse_frame("aaafg").sizes == (64, 64, 64, 1280, 1518)


@pytest.mark.parametrize("text", ["100Mbps", "100 Mbit/s", "100 MBPS", "100 mb/s", "0.1 Gbps", "100000 kbit/s"])
def test_spellings_of_a_bit_rate(text):
    assert parse_rate(text) == parse_rate("100 Mbps")


@pytest.mark.parametrize("text", ["5m", "5 MIN", "300s", "300000 ms", "5 minutes"])
def test_spellings_of_a_duration(text):
    assert parse_seconds(text) == 300


def test_topologies_have_one_name_each():
    names = [parse_topology(text).name for text in ("chain-1", "Single", "chain-2", "CHAIN", "chain-3")]
    assert names == ["single", "single", "chain", "chain", "chain-3"]


@pytest.mark.parametrize(
    ("parse", "text", "cause"),
    [
        (parse_rate, "100", "has no unit"),
        (parse_rate, "100 MB/s", "bytes or bits"),
        (parse_rate, "100 MBps", "bytes or bits"),
        (parse_rate, "0 pps", "sends nothing"),
        (parse_rate, "1,500 pps", "not a plain positive number"),
        (parse_rate, "5 baud", "unknown unit"),
        (parse_seconds, "5", "has no unit"),
        (parse_seconds, "-5 s", "not a plain positive number"),
        (parse_seconds, "5 moons", "unknown unit"),
        (parse_frame, "63", "out of range"),
        (parse_frame, "1519", "out of range"),
        (parse_frame, "jumbo", "no frame profile"),
        (parse_topology, "ring", "no topology"),
        (parse_topology, "chain-0", "out of range"),
    ],
)
def test_refusals(parse, text, cause):
    with pytest.raises(ValueError, match=cause):
        parse(text)
