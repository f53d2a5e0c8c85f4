"""`vcpe analyze` against tshark, on a call with planted delays and losses."""

import itertools
import random

import pytest

from support.captures import WRAPPERS, call, pcapng, wrapped_pcap
from support.lab import succeed
from vcpe.capture.analysis import analyze

pytestmark = [pytest.mark.lab, pytest.mark.untimed]


@pytest.mark.parametrize(("link", "address"), [("vlan", "198.18.0.1"), ("cooked 2", "2001:2::1")])
def test_it_agrees_with_tshark(link, address, tmp_path):
    chance = random.Random(7)
    numbers = [number for number in range(2000) if chance.random() > 0.02]
    delays_ns = [chance.randrange(9_000_000) for _ in numbers]
    path = tmp_path / "call.pcapng"
    path.write_bytes(pcapng(call(numbers, delays_ns, first=(65_000, 2**32 - 50_000), address=address), link))

    table = succeed("tshark", "-r", path, "-q", "-d", "udp.port==5004,rtp", "-z", "rtp,streams")
    (row,) = (line.split("g711A")[1].removesuffix("X").split() for line in table.splitlines() if "g711A" in line)
    (stream,) = analyze(path).streams
    assert (stream.received, stream.lost) == (int(row[0]), int(row[1]))
    ours_ms = [stream.rtp_jitter_us.mean / 1000, stream.rtp_jitter_us.max / 1000]
    assert ours_ms == pytest.approx([float(word) for word in row[-2:]], abs=0.001)


def test_it_agrees_with_tshark_in_every_pair_of_wrappers(tmp_path):
    # tshark does not see this pseudowire's control word.
    chance, stacks = (
        random.Random(7),
        list(itertools.product([it for it in WRAPPERS if it != "a pseudowire"], repeat=2)),
    )
    numbers = [number for number in range(60) if number not in (20, 41)]
    path = tmp_path / "calls.pcap"
    path.write_bytes(wrapped_pcap(call(numbers, [chance.randrange(9_000_000) for _ in numbers]), stacks))

    table = succeed("tshark", "-r", path, "-q", "-d", "udp.port==5004,rtp", "-z", "rtp,streams")
    rows = [line.removesuffix("X").split() for line in table.splitlines() if "g711A" in line]
    theirs = {int(row[6], 16): [float(word) for word in (*row[8:10], *row[-2:])] for row in rows}
    assert len(theirs) == len(stacks)
    for it in analyze(path).streams:
        ours = [it.received, it.lost, it.rtp_jitter_us.mean / 1000, it.rtp_jitter_us.max / 1000]
        assert ours == pytest.approx(theirs.pop(it.ssrc), abs=0.001), stacks[it.ssrc]
    assert theirs == {}
