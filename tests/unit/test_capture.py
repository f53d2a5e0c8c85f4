import gzip
import ipaddress
import json
import random
import struct

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support import FIXTURES, cli
from support.captures import LINKS, call, pcap, pcapng, rtp, udp
from vcpe.capture.analysis import analyze
from vcpe.capture.replay import replay_frame
from vcpe.errors import InputError

MS = 1_000_000


@pytest.fixture
def read(tmp_path):
    def analyse(data, **options):
        (tmp_path / "call.pcap").write_bytes(data)
        return analyze(tmp_path / "call.pcap", **options)

    return analyse


def counts(stream):
    return stream.received, stream.lost, stream.duplicates, stream.reordered


def test_a_captured_call_gives_what_tshark_gave():
    (stream,) = json.loads(cli.output("analyze", FIXTURES / "rtp/call.pcap", "--json"))["streams"]
    *_, received, lost, _, _, _, _, _, mean_ms, max_ms = (
        (FIXTURES / "rtp/tshark.txt").read_text().splitlines()[2].split()
    )
    assert (stream["received"], stream["lost"]) == (int(received), int(lost)) == (120, 0)
    assert stream["rtp_jitter_us"] == pytest.approx(
        {"mean": 1000 * float(mean_ms), "max": 1000 * float(max_ms)}, abs=0.5
    )


def test_loss_reordering_and_duplicates_are_counted_apart(read):
    assert counts(read(pcap(call([0, 1, 3, 2, 2, 5]))).streams[0]) == (5, 1, 1, 1)


def test_jitter_is_rfc_3550s(read):
    jitter = read(pcap(call(range(3), delays_ns=[0, 16 * MS, 16 * MS]))).streams[0].rtp_jitter_us
    assert (jitter.max, jitter.mean) == (1000, (1000 + 937.5) / 2)


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("address", ["198.18.0.1", "2001:2::1"])
@pytest.mark.parametrize("write", [pcap, pcapng])
@pytest.mark.parametrize("order", "<>")
def test_every_format_gives_the_same_across_both_wraps(read, link, address, write, order):
    numbers, delays = [0, 1, 2, 4, 3, 7], [0, 3 * MS, 17, 0, 21 * MS, 0]
    (plain,) = read(pcap(call(numbers, delays))).streams
    packets = call(numbers, delays, first=(2**16 - 4, 2**32 - 300), address=address)
    (stream,) = read(write(packets, link, order)).streams
    assert (counts(stream), stream.rtp_jitter_us) == ((6, 2, 0, 1), plain.rtp_jitter_us)
    assert ipaddress.ip_address(stream.source.rpartition(":")[0].strip("[]")) == ipaddress.ip_address(address)


def test_sections_of_a_pcapng_keep_their_own_link_order_and_resolution(read):
    packets = call(range(10))
    both = pcapng(packets[:5], "cooked", ">", digits=6) + pcapng(packets[5:], "ethernet", "<", digits=9)
    for data in (both, gzip.compress(both)):
        (stream,) = read(data).streams
        assert (stream.received, stream.rtp_jitter_us.max) == (10, 0)


def test_a_sequence_that_starts_anew_is_no_loss(read):
    packets = call(range(5)) + call(range(5, 10), first=(30_000, 12345))
    (stream,) = read(pcap(packets)).streams
    assert (stream.received, stream.lost, stream.restarts, stream.rtp_jitter_us.max) == (10, 0, 1, 0)


def test_dtmf_counts_in_the_sequence_but_not_in_the_jitter(read):
    packets = call(range(10))
    for number in (4, 5, 6):
        packets[number] = (packets[number][0], udp(rtp(number, 4 * 160, payload_type=101)))
    (stream,) = read(pcap(packets)).streams
    assert (counts(stream), stream.payload_type, stream.rtp_jitter_us.max) == ((10, 0, 0, 0), 8, 0)


def test_a_dynamic_types_clock_is_given_or_estimated_or_else_unknown(read):
    opus = call(range(100), payload_type=111, ticks=960)
    assert [(it.clock_hz, it.clock_source) for it in read(pcap(opus)).streams] == [(48000, "estimated")]
    assert read(pcap(opus[:9]), clock_hz=48000).streams[0].rtp_jitter_us.max == 0
    short = read(pcap(opus[:9]))
    assert (short.streams[0].rtp_jitter_us, "Give --clock-rate" in short.warnings[0]) == (None, True)


def test_rtcp_and_other_udp_are_no_streams(read):
    noise = random.Random(1)
    packets = [(n, udp(noise.randbytes(40))) for n in range(500)]
    packets += [(n, udp(struct.pack("!BBH", 0x80, 200, n) + bytes(24))) for n in range(5)]
    found = read(pcap(packets))
    assert (found.packets, found.streams) == (505, ())


@pytest.mark.parametrize("write", [pcap, pcapng, lambda packets: gzip.compress(pcap(packets), 0)])
def test_a_truncated_capture_gives_its_readable_part_and_a_warning(write, tmp_path):
    (tmp_path / "cut").write_bytes(write(call(range(10)))[:-30])
    done = cli.call("analyze", tmp_path / "cut")
    assert (done.returncode, "1 RTP stream in 9 packets." in done.stdout) == (0, True)
    assert "is cut short" in done.stderr
    assert "after packet 9" in done.stderr


def test_an_unknown_link_type_is_named(read):
    data = bytearray(pcap(call(range(3))))
    data[20] = 105
    assert read(data).warnings[0].startswith("Link type 105 is not Ethernet")


@pytest.mark.parametrize(("data", "cause"), [(b"", "is empty"), (b"PK\3\4 a zip", "is no pcap or pcapng file")])
def test_another_kind_of_file_is_refused(read, data, cause):
    with pytest.raises(InputError, match=f"call.pcap: {cause}"):
        read(data)


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    write=st.sampled_from([pcap, pcapng]),
    link=st.sampled_from(list(LINKS)),
    address=st.sampled_from(["198.18.0.1", "2001:2::1"]),
    damage=st.lists(st.tuples(st.integers(4, 400), st.integers(0, 255)), min_size=1, max_size=8),
)
def test_no_damage_gives_a_crash_or_more_packets_than_there_are(read, write, link, address, damage):
    data = bytearray(write(call(range(4), address=address), link))
    for at, value in damage:
        data[at] = value
    assert sum(stream.received + stream.duplicates for stream in read(data).streams) <= 4


def test_a_replay_survives_an_ipv6_header_with_the_wrong_version(tmp_path):
    data = bytearray(pcap(call(range(3), address="2001:2::1")))
    data[24 + 16 + 14] = 0x40
    (tmp_path / "call.pcap").write_bytes(data)
    assert replay_frame(tmp_path / "call.pcap").sizes == (238,) * 3


def test_a_replay_refuses_an_offloaded_packet_whose_header_has_no_length(tmp_path):
    large = udp(bytes(4000))
    (tmp_path / "tso.pcap").write_bytes(pcap([(n * MS, large[:2] + bytes(2) + large[4:]) for n in range(3)]))
    with pytest.raises(ValueError, match="holds a frame of 4,046 bytes"):
        replay_frame(tmp_path / "tso.pcap")
