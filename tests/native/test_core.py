"""The tester's measuring core, under AddressSanitizer and UBSan, against plain Python and dpkt."""

import contextlib
import itertools
import json
import os
import subprocess

import dpkt
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from support import ROOT, SANITIZERS
from vcpe.records.distribution import Distribution, encode_buckets
from vcpe.records.pool import Pool

WINDOW = 2**22
MS = 1_000_000
PARTS = ("frame", "histogram", "meter", "outages", "pacer", "schedule", "sequence", "tally")
CORE = [ROOT / f"benchmarks/tester/{name}.c" for name in PARTS]


@pytest.fixture(scope="module")
def drive(compile_c):
    program = compile_c("drive_core", ROOT / "tests/native/drive_core.c", *CORE, flags=SANITIZERS)

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    started = []

    def call(*arguments, feed=()):
        # Anew after a crash, so that only the examples that cause one fail.
        if not started or started[-1].returncode is not None:
            process = subprocess.Popen([program], **pipes, env=os.environ | {"ASAN_OPTIONS": "detect_leaks=0"})
            started.append(stack.enter_context(process))
        process, lines = started[-1], []
        print(*arguments, file=process.stdin)
        print(*feed, file=process.stdin, flush=True)
        while (line := process.stdout.readline()) != "end\n":
            assert line, f"it ended with code {process.wait()}"
            lines.append(line)
        return json.loads("".join(lines))

    with contextlib.ExitStack() as stack:
        yield call


def meter(drive, sequences, delays=None, counts=None):
    ones = [1] * len(sequences)
    return drive("meter", feed=itertools.chain(*zip(sequences, delays or ones, counts or ones, strict=True)))


def ipdv(found):
    parts = [(sign, found[name]) for sign, name in ((1, "ipdv_rises"), (-1, "ipdv_falls")) if found[name]]
    return sorted(sign * value for sign, part in parts for value, count in part["buckets"] for _ in range(count))


def test_ipdv_is_rfc_3393s(drive):
    assert ipdv(meter(drive, range(5), [20, 10, 20, 25, 20])) == [-10, -5, 5, 10]


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(0, 200)), unique_by=lambda arrival: arrival[0], min_size=1))
def test_ipdv_follows_the_order_of_sending_and_is_undefined_next_to_a_loss(drive, arrivals):
    delays = dict(arrivals)
    expected = sorted(delays[n + 1] - delays[n] for n in delays if n + 1 in delays)
    assert ipdv(meter(drive, *zip(*arrivals, strict=True))) == expected


@given(st.lists(st.integers(0, 10**9), min_size=2, max_size=100))
def test_rtp_jitter_is_rfc_3550s(drive, delays):
    _, *values = itertools.accumulate(np.abs(np.diff(delays)), lambda j, change: j + (change - j) / 16, initial=0)
    expected = {"mean_ns": np.mean(values), "max_ns": max(values)}
    assert meter(drive, range(len(delays)), delays)["rtp_jitter"] == pytest.approx(expected, abs=0.01)


@given(st.lists(st.tuples(st.integers(0, 300), st.integers(-1, 50), st.integers(1, 70)), min_size=1, max_size=12))
def test_a_burst_counts_as_its_frames_would_one_by_one(drive, bursts):
    singly = [(first + n, delay) for first, delay, count in bursts for n in range(count)]
    together, apart = meter(drive, *zip(*bursts, strict=True)), meter(drive, *zip(*singly, strict=True))
    assert together | {"worst": None} == apart | {"worst": None}


def test_the_worst_frames_are_those_of_separate_stalls(drive):
    delays = [10] * 3000
    delays[250:260], delays[1500], delays[2999] = range(900, 890, -1), 500, 700
    worst = meter(drive, range(3000), delays)["worst"]
    assert [(it["sequence"], it["delay_ns"]) for it in worst[:3]] == [(250, 900), (2999, 700), (1500, 500)]
    assert (worst[0]["sent_unix_ns"], [it["delay_ns"] for it in worst[3:]]) == (250 * MS, [10] * 5)


def test_counters_survive_two_to_the_32_frames(compile_c):
    program = compile_c("drive_fast", ROOT / "tests/native/drive_core.c", *CORE, flags=["-O3", "-flto"])
    frames = 2**32 + 640
    found = json.loads(subprocess.check_output([program, "many", str(frames)], timeout=300))
    assert (found["sent"], found["received"], found["duplicates"], found["reordered"]) == (frames, frames - 64, 0, 0)
    assert (found["latency"]["buckets"], found["latency"]["mean_ns"]) == ([[4992, frames - 64]], 5000)


def test_jitter_is_rfc_4689s(drive):
    jitter = meter(drive, range(5), [20, 10, 20, 25, 20])["jitter"]
    assert (jitter["buckets"], jitter["mean_ns"]) == ([[5, 2], [10, 2]], 7.5)


def test_reordering_is_rfc_4737s(drive):
    found = meter(drive, [0, 1, 3, 2, 2, 5])
    assert (found["received"], found["reordered"], found["duplicates"]) == (5, 1, 1)


@given(st.lists(st.tuples(st.integers(0, 150), st.integers(0, 2**41)), min_size=2, max_size=200))
def test_the_meter_agrees_with_one_that_keeps_every_frame(drive, arrivals):
    first = {}
    for sequence, delay in arrivals:
        first.setdefault(sequence, delay)
    order, delays = list(first), list(first.values())
    found = meter(drive, *zip(*arrivals, strict=True))
    assert (found["received"], found["duplicates"]) == (len(first), len(arrivals) - len(first))
    assert found["reordered"] == sum(sequence < max(order[: index + 1]) for index, sequence in enumerate(order))
    for name, values in (("latency", delays), ("jitter", np.abs(np.diff(delays)).tolist())):
        assert bool(found[name]) == bool(values)
        if values:
            pool = Pool.of([Distribution(**found[name], histogram=encode_buckets(found[name]["buckets"]))])
            assert (pool.count, pool.min_ns, pool.max_ns) == (len(values), min(values), max(values))
            assert pool.mean_ns == pytest.approx(np.mean(values), abs=0.01)
            assert pool.percentile_ns(50) == pytest.approx(np.percentile(values, 50, method="inverted_cdf"), rel=0.004)


def test_a_negative_delay_is_counted_and_not_clamped(drive):
    found = meter(drive, range(3), [50, -1, 70])
    assert (found["received"], found["negative_delays"], found["latency"]["min_ns"]) == (3, 1, 50)


@pytest.mark.parametrize("start", [0, 2**32 - 3])
def test_the_window_forgets_its_previous_lap(drive, start):
    found = meter(drive, [start + n for n in (0, 1, 2, WINDOW - 1, WINDOW + 3, WINDOW + 1, 2, 4)])
    assert (found["duplicates"], found["reordered"], found["too_late"]) == (0, 2, 1)


def test_frames_are_evenly_spaced_after_the_warm_up(drive):
    found = drive("pacer", 1000, 2 * MS, 3 * MS, feed=range(0, 6 * MS, MS // 2))
    assert found == {"bursts": ["w", "", "w", "", "m", "", "m", "", "m", "", "", ""], "skipped": 0, "done": 1}


def test_after_a_stall_the_pacer_skips_and_counts_only_measured_slots(drive):
    found = drive("pacer", 1000, 10 * MS, 100 * MS, feed=[0, 50 * MS, 51 * MS])
    assert (found["bursts"], found["skipped"]) == (["w", "m" * 8, "m"], 33)


@given(pps=st.floats(1, 20_000), wakes=st.lists(st.integers(0, 3000 * MS), max_size=30))
@settings(max_examples=50)
def test_every_slot_is_sent_or_skipped(drive, pps, wakes):
    found = drive("pacer", pps, 500 * MS, 2000 * MS, feed=[*sorted(wakes), 9000 * MS])
    assert "".join(found["bursts"]).count("m") + found["skipped"] == pytest.approx(2 * pps, abs=0.501)
    assert max(map(len, found["bursts"])) <= 9


def test_a_captures_frames_keep_their_times_and_repeat(drive):
    found = drive("pacer", 300, 0, 20 * MS, 0, MS, MS, feed=[0, MS - 1, MS, 10 * MS - 1, 10 * MS, 11 * MS, 20 * MS])
    assert found == {"bursts": ["m", "", "mm", "", "m", "mm", ""], "skipped": 0, "done": 1}


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(1, 8), st.integers(0, 9 * MS)), min_size=1, max_size=30))
def test_each_slot_is_timed_from_when_it_was_due_to_the_frame_that_stood_for_it(drive, bursts):
    slot, feed, delays = 0, [], []
    for missed, count, took_ns in bursts:
        end = slot + missed + count
        feed += [slot + missed, count, end * MS + took_ns]
        delays += [(end - each) * MS + took_ns for each in range(slot, end)]
        slot = end
    found = drive("due", 1000, feed=feed)
    assert (found["count"], found["min_ns"], found["max_ns"]) == (len(delays), min(delays), max(delays))
    assert found["mean_ns"] == pytest.approx(np.mean(delays), abs=0.01)


def test_a_long_stall_at_a_high_rate_shows_at_its_length(drive):
    found = drive("due", 10**7, feed=[0, 1, 5000, 10**7, 1, 1000 * MS + 5000])
    assert (found["count"], found["max_ns"]) == (10**7 + 1, 1000 * MS + 4900)
    assert found["mean_ns"] == pytest.approx(500 * MS, rel=0.01)


def test_more_stalls_in_flight_than_are_remembered_do_no_harm(drive):
    found = drive("due", 1000, feed=[word for n in range(5000) for word in (2 * n + 1, 1, (2 * n + 2) * MS)])
    assert (found["max_ns"], found["count"] > 9000) == (2 * MS, True)


@given(st.lists(st.integers(0, 600), unique=True, max_size=25))
def test_an_outage_is_50_ms_in_which_no_frame_arrives_in_any_order(drive, arrivals):
    found = drive("outages", feed=[*(word for sequence in arrivals for word in (sequence, 1)), 601, 0])
    gaps = [(a + 1, b - a - 1) for a, b in itertools.pairwise([-1, *sorted(arrivals), 601]) if b - a > 50]
    expected = [{"started_unix_ns": first * MS, "duration_ns": count * MS, "frames": count} for first, count in gaps]
    assert sorted(found, key=lambda it: it["started_unix_ns"]) == expected


def test_the_longest_outages_are_kept(drive):
    found = drive("outages", feed=[word for n in itertools.accumulate(range(100, 140)) for word in (n, 1)])
    assert sorted(it["frames"] for it in found) == list(range(107, 139))


def test_poisson_gaps_are_exponential_keep_the_rate_and_meet_a_periodic_stall(drive):
    due_ns = np.array(drive("poisson", 1000, 20_000 * MS, 1))
    assert len(due_ns) == 20_000
    assert stats.kstest(np.diff(due_ns), "expon", args=(0, MS)).pvalue > 0.05
    assert np.mean(due_ns % MS > 0.9 * MS) == pytest.approx(0.1, abs=0.01)
    assert drive("poisson", 1000, 9 * MS, 1) != drive("poisson", 1000, 9 * MS, 2)


@given(
    size=st.integers(64, 80) | st.integers(64, 9018),
    dscp=st.integers(0, 63),
    sequence=st.integers(0, 2**48 - 1),
    sent_ns=st.integers(0, 2**62),
    flow=st.integers(0, 47_999),
    spread=st.integers(0, 1),
)
def test_a_frame_is_valid_udp_and_its_signature_reads_back(drive, size, dscp, sequence, sent_ns, flow, spread):
    text = drive("build", size, dscp, sequence, sent_ns, flow, spread, 4)
    frame = dpkt.ethernet.Ethernet(bytes.fromhex(text))
    assert (frame.ip.udp.sport, int.from_bytes(frame.ip.dst)) == (49184 - flow, 0xC6120102 + flow * spread)
    assert not any(frame.ip.udp.data[:-18])
    assert (len(text) // 2, len(frame.ip.udp.data), frame.ip.tos) == (size - 4, size - 46, dscp << 2)
    frame.ip.sum = frame.ip.udp.sum = 0  # makes dpkt compute both
    assert bytes(frame).hex() == text
    assert drive("parse", feed=[text]) == [["signed", sequence, sent_ns]]


@given(st.integers(84, 90) | st.integers(84, 9018), st.integers(0, 63), st.integers(0, 47_999), st.integers(0, 1))
def test_so_is_one_of_ipv6(drive, size, dscp, flow, spread):
    text = drive("build", size, dscp, 7, 9, flow, spread, 6)
    frame = dpkt.ethernet.Ethernet(bytes.fromhex(text))
    assert (frame.ip6.udp.sport, int.from_bytes(frame.ip6.dst[4:8])) == (49184 - flow, 0xFF00 + flow * spread)
    assert not any(frame.ip6.udp.data[:-18])
    assert (len(text) // 2, len(frame.ip6.udp.data), frame.ip6.fc) == (size - 4, size - 66, dscp << 2)
    frame.ip6.udp.sum = 0
    assert bytes(frame).hex() == text
    damaged = text[:-1] + f"{int(text[-1], 16) ^ 1:x}"
    assert drive("parse", feed=[text, damaged, text[:-2]]) == [["signed", 7, 9], ["corrupt", 0, 0], ["foreign", 0, 0]]


@pytest.mark.parametrize("size", [64, 65])
def test_no_damaged_or_cut_frame_is_timed(drive, size):
    frame = bytes.fromhex(drive("build", size, 0, 7, 9, 0, 0, 4))
    flipped = [
        frame[:at] + bytes([frame[at] ^ 1 << bit]) + frame[at + 1 :] for at in range(12, size - 4) for bit in range(8)
    ]
    cut = [frame[:length] for length in range(1, len(frame))]
    assert {verdict for verdict, *_ in drive("parse", feed=map(bytes.hex, flipped + cut))} == {"foreign", "corrupt"}
