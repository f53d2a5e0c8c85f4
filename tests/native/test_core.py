"""The tester's measuring core, under AddressSanitizer and UBSan, against plain Python and dpkt."""

import itertools
import json
import os
import subprocess

import dpkt
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import ROOT
from vcpe.analysis.pool import Pool
from vcpe.measure.distribution import Distribution, encode_buckets

WINDOW = 2**22
MS = 1_000_000


@pytest.fixture(scope="module")
def drive(compile_c):
    core = [ROOT / f"benchmarks/tester/{name}.c" for name in ("frame", "histogram", "meter", "pacer", "sequence")]
    flags = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-no-pie"]
    program = compile_c("drive_core", ROOT / "tests/native/drive_core.c", *core, flags=flags)

    def call(*arguments, feed=()):
        return json.loads(
            subprocess.check_output(
                [program, *map(str, arguments)],
                input=" ".join(map(str, feed)),
                text=True,
                timeout=30,
                env=os.environ | {"ASAN_OPTIONS": "detect_leaks=0"},
            )
        )

    return call


def meter(drive, sequences, delays=None):
    return drive("meter", feed=itertools.chain(*zip(sequences, delays or [1] * len(sequences), strict=True)))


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


@given(st.integers(64, 1518), st.integers(0, 63), st.integers(0, 2**48 - 1), st.integers(0, 2**62))
@settings(max_examples=50)
def test_a_frame_is_valid_udp_and_its_signature_reads_back(drive, size, dscp, sequence, sent_ns):
    text = drive("build", size, dscp, sequence, sent_ns)
    frame = dpkt.ethernet.Ethernet(bytes.fromhex(text))
    assert (len(text) // 2, len(frame.ip.udp.data), frame.ip.tos) == (size - 4, size - 46, dscp << 2)
    frame.ip.sum = frame.ip.udp.sum = 0  # makes dpkt compute both
    assert bytes(frame).hex() == text
    assert drive("parse", feed=[text]) == [["signed", sequence, sent_ns]]


def test_no_damaged_or_cut_frame_is_timed(drive):
    frame = bytes.fromhex(drive("build", 65, 0, 7, 9))
    flipped = [frame[:at] + bytes([frame[at] ^ 1 << bit]) + frame[at + 1 :] for at in range(12, 61) for bit in range(8)]
    cut = [frame[:length] for length in range(1, len(frame))]
    assert {verdict for verdict, *_ in drive("parse", feed=map(bytes.hex, flipped + cut))} == {"foreign", "corrupt"}
