import gzip
import ipaddress
import itertools
import json
import random
import struct
import tracemalloc

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support import FIXTURES, cli
from support.captures import LINKS, START_NS, WRAPPERS, call, pcap, pcapng, rtp, udp, wrapped_pcap
from vcpe.capture.analysis import analyze
from vcpe.errors import InputError
from vcpe.spec.replay import replay_frame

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


def test_every_pair_of_wrappers_gives_what_the_plain_capture_does(read):
    stacks = [(), *itertools.product(WRAPPERS), *itertools.product(WRAPPERS, repeat=2), tuple(WRAPPERS)]
    for address in ("198.18.0.1", "2001:2::1"):
        packets = call([0, 1, 2, 4, 3, 7], [0, 3 * MS, 17, 0, 21 * MS, 0], address=address)
        found = {stacks[it.ssrc]: it.plain() | {"ssrc": 0} for it in read(wrapped_pcap(packets, stacks)).streams}
        assert (found[()]["lost"], [stack for stack in stacks if found.get(stack) != found[()]]) == (2, [])


@pytest.mark.parametrize("port", [2152, 4754, 4789, 6081, 6635, 8472, 37008])
def test_rtp_on_a_tunnels_port_is_still_rtp(read, port):
    packets = [(time_ns, ip[:20] + port.to_bytes(2) + ip[22:]) for time_ns, ip in call(range(5))]
    assert [it.received for it in read(pcap(packets)).streams] == [5]


def then(numbers, sequence=0, timestamp=0):
    """Packets at their usual times, whose numbers and timestamps are off by so much."""
    return call(numbers, first=(sequence, timestamp))


def arriving(numbers, at):
    """In a burst, when that packet is due."""
    return [(START_NS + at * 20 * MS + n, ip) for n, (_, ip) in enumerate(call(numbers))]


FIRST, NEXT = call(range(300)), range(300, 600)


@pytest.mark.parametrize(
    ("packets", "expected"),
    [
        (FIRST + then(range(3800, 3900)), (400, 3500, 0, 0, 0)),
        (FIRST + then(range(50_000, 50_100)), (400, 49_700, 0, 0, 0)),
        (FIRST + then(range(70_000, 70_100)), (400, 69_700, 0, 0, 0)),
        (FIRST + then(range(3800, 3900), -3500), (400, 0, 0, 0, 0)),
        (FIRST + then(range(3800, 3900), -2000, 10**9), (400, 0, 0, 0, 1)),
        (FIRST + then(range(3800, 3900), 0, 10**9), (400, 3500, 0, 0, 0)),
        (FIRST + then(NEXT, 1000), (600, 0, 0, 0, 1)),
        (FIRST + then(NEXT, 5000, 5000 * 160), (600, 0, 0, 0, 1)),
        (FIRST + then(NEXT, -300), (600, 0, 0, 0, 1)),
        (FIRST + then(NEXT, -300, -300 * 160), (600, 0, 0, 0, 1)),
        (FIRST + then(NEXT, -20), (600, 0, 0, 0, 1)),
        (FIRST + then(NEXT, -20, 10**6), (600, 0, 0, 0, 1)),
        (FIRST + then([300, 301], 20_000), (302, 0, 0, 0, 1)),
        (FIRST + arriving(range(200), 300) + then(NEXT), (600, 0, 200, 0, 0)),
        (FIRST + [it for n in NEXT for it in then([n]) + arriving([n - 150], n)], (600, 0, 300, 0, 0)),
        (FIRST[:10] + FIRST[20:] + arriving(range(10, 20), 300) + then(NEXT), (600, 0, 0, 10, 0)),
        (FIRST + arriving(range(300, 310), 499) + then(range(500, 600)), (410, 190, 0, 0, 0)),
        (FIRST + arriving(range(200), 300), (300, 0, 200, 0, 0)),
        (sorted(FIRST + call(range(300), [5010 * MS] * 300)), (300, 0, 300, 0, 0)),
        (FIRST + FIRST, (300, 0, 300, 0, 0)),
        (FIRST[:10] + FIRST[20:] + call(range(10, 20), [6000 * MS] * 10), (300, 0, 0, 10, 0)),
        (
            [(START_NS + n // 9 * 40 * MS, udp(rtp(n + 900 * (n > 500), n // 9 * 320))) for n in range(999)],
            (999, 900, 0, 0, 0),
        ),
    ],
    ids=[
        *("an outage", "one of over half the numbers", "one of over all", "a pause", "a pause and a restart"),
        "an outage with new timestamps",
        *("a jump that had no time", "one with its timestamps", "a restart from 0", "with the same timestamps"),
        *("a little back", "with new timestamps", "at the very end", "a burst of copies", "a late mirror"),
        *("very late packets", "a queue that overflowed in a stall"),
        *("copies at the end", "a mirror that ends last", "a file twice", "late packets at the end", "a lost picture"),
    ],
)
def test_a_restart_an_outage_and_copies_are_told_apart(read, packets, expected):
    found = read(pcap(packets))
    assert (*counts(found.streams[0]), found.streams[0].restarts, found.not_understood) == (*expected, {})


@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 2**32), st.sampled_from([1, 50, 900]), st.sampled_from([0, 0.05, 0.4]))
def test_a_networks_own_faults_are_never_a_restart(read, seed, spread_ms, loss):
    chance = random.Random(seed)
    numbers = [n for n in range(10, 400) for _ in range(chance.choice([1] * 9 + [2])) if chance.random() >= loss]
    first = chance.randrange(2**16), chance.randrange(2**32)
    later = call(numbers, [chance.randrange(spread_ms * MS) for _ in numbers], first)
    (stream,) = read(pcap(call(range(10), first=first) + sorted(later))).streams
    received = 10 + len(set(numbers))
    assert (*counts(stream)[:3], stream.restarts) == (
        received,
        max(numbers) + 1 - received,
        10 + len(numbers) - received,
        0,
    )


@pytest.mark.parametrize(("payload_type", "ticks"), [(8, 160), (111, 960)])
def test_a_timestamp_that_is_reset_is_no_jitter_but_a_stall_is(read, payload_type, ticks):
    def packets(numbers, timestamp=0, delays_ns=None):
        return call(numbers, delays_ns, (0, timestamp), payload_type=payload_type, ticks=ticks)

    found = read(pcap(packets(range(99)) + packets(range(99, 200), -400_000)))
    assert (
        found.streams[0].rtp_jitter_us.max,
        found.streams[0].restarts,
        "1 timestamp reset" in found.warnings[0],
    ) == (0, 0, True)
    (stalled,) = read(pcap(packets(range(600), 0, [0] * 599 + [3200 * MS]))).streams
    assert (stalled.timestamp_resets, stalled.rtp_jitter_us.max) == (0, pytest.approx(200_000))


def invite(address, port, rate_hz):
    lines = ["INVITE sip:b SIP/2.0", "", "v=0", f"c=IN IP4 {address}", f"m=audio {port} RTP/AVP 111"]
    return START_NS, udp("\r\n".join([*lines, f"a=rtpmap:111 opus/{rate_hz}/2", ""]).encode(), "198.18.7.1")


@pytest.mark.parametrize("address", ["198.18.0.2", "10.0.0.1"], ids=["direct", "behind NAT"])
def test_the_clock_rate_is_that_of_the_streams_own_sdp(read, address):
    opus = call(range(9), payload_type=111, ticks=960)
    found = read(pcap([invite("198.18.0.2", 6000, 16_000), *opus[:4], invite(address, 5006, 48_000), *opus[4:]]))
    assert [(it.clock_hz, it.clock_source, it.rtp_jitter_us.max) for it in found.streams] == [(48_000, "SDP", 0)]
    assert (found.other_packets, found.warnings) == ({"SIP": 2}, ())


def test_every_packet_is_accounted_for(read, tmp_path):
    def of_protocol(number, size=20):
        return START_NS, struct.pack("!BxH4xBB10x", 0x45, 20 + size, 64, number) + b"\x50" * size

    others = [of_protocol(6), of_protocol(50), of_protocol(253), of_protocol(17, 3), (START_NS, udp(bytes(40)))]
    found = read(pcap(call(range(5)) + then([5], 20_000) + call(range(5, 9)) + others))
    assert (found.streams[0].received, found.other_packets, found.packets) == (9, {"TCP": 1}, 15)
    reasons = ("encrypted by IPsec", "of IP protocol 253", "cut short or damaged", "RTP with a stray number")
    assert found.not_understood == dict.fromkeys([*reasons, "UDP that is neither RTP nor a known tunnel"], 1)
    assert "Not RTP: 1 TCP. Not understood: 5." in cli.output("analyze", tmp_path / "call.pcap")


def test_its_memory_does_not_grow_with_the_call(tmp_path):
    def peak(count):
        (tmp_path / "call.pcap").write_bytes(pcap(call(range(count), payload_type=111, ticks=960)))
        tracemalloc.start()
        assert analyze(tmp_path / "call.pcap").streams[0].received == count
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    assert peak(8000) < peak(1000) + 10_000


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
    assert read(data).warnings == ("Not understood: 3 packets, of link type 105, which is not read.",)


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


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    stack=st.lists(st.sampled_from(list(WRAPPERS)), min_size=1, max_size=3),
    damage=st.lists(st.tuples(st.integers(52, 200), st.integers(0, 255)), min_size=1, max_size=6),
)
def test_a_damaged_wrapper_is_counted_and_crashes_nothing(read, stack, damage):
    data = bytearray(wrapped_pcap(call(range(4)), [stack]))
    for at, value in damage:
        data[at] = value
    found = read(data)
    counted = [it.received + it.duplicates for it in found.streams]
    assert sum([*counted, *found.other_packets.values(), *found.not_understood.values()]) == 4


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
