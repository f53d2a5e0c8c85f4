import dataclasses

import pytest

from support.samples import distribution, measurement, steady, stored_run, stream
from vcpe.analysis.summary import summarise
from vcpe.analysis.voice import mos, r_factor, rate_call
from vcpe.records.measurement import Calibration, RtpJitter
from vcpe.records.pool import Pool
from vcpe.report import tables

MS = 1_000_000


def pool(delays_ns):
    return Pool.of([distribution(delays_ns)])


@pytest.mark.parametrize(
    ("delay_ms", "loss_percent", "r", "score"),
    [(0, 0, 93.2, 4.41), (100, 5, 75.0, 3.82), (277.3, 0, 75.5, 3.85), (900, 100, -83.8, 1)],
)
def test_the_e_model(delay_ms, loss_percent, r, score):
    found = r_factor(delay_ms, loss_percent)
    assert (round(found, 1), round(mos(found), 2)) == (r, score)


def test_pdv_is_the_spread_above_the_minimum():
    assert pool([20, 10, 20, 25, 20]).figure_ns("pdv") == 15


def test_a_frame_that_misses_the_buffer_hurts_as_a_lost_one_does():
    late, lost = rate_call(pool([MS] * 95 + [60 * MS] * 5), 0), rate_call(pool([MS] * 95), 5)
    assert late.r == lost.r == round(r_factor(61, 5), 1)
    assert (late.y1541_class_0, lost.y1541_class_0) == (False, False)


def test_two_milliseconds_are_within_both_budgets():
    voice = rate_call(pool([MS, 2 * MS]), 0)
    assert (round(voice.g114_percent, 1), voice.y1541_class_0) == (1.3, True)


def test_a_cell_takes_each_measure_of_variation_from_its_worse_direction(tmp_path):
    def varying(direction, rise_ns, fall_ns):
        ipdv = {"ipdv_rises": distribution([0, rise_ns]), "ipdv_falls": distribution([fall_ns])}
        return stream(direction, [1000, 1000 + rise_ns], **ipdv, rtp_jitter=RtpJitter(mean_ns=fall_ns, max_ns=rise_ns))

    seen = measurement(varying("upstream", 9000, 2000), varying("downstream", 3000, 4000))
    (cell,) = summarise(stored_run(tmp_path, lambda _: [seen], profiles="tuned")).cells
    expected = {"pdv": 9, "ipdv_min": -4, "ipdv_max": 9, "rtp_jitter_mean": 4, "rtp_jitter_max": 9}
    assert cell.variation_us.plain() == pytest.approx(expected, rel=0.005)


def test_a_result_inside_the_floors_tail_is_marked_and_the_floor_is_not_subtracted(tmp_path):
    run = stored_run(tmp_path, lambda trial: [steady(4000 if trial.profile == "tuned" else 90_000)])
    floor = Calibration(
        **dict(measurement(stream("upstream", [1000, 5000]), stream("downstream", [1000]))), loop="a wire"
    )
    found = summarise(dataclasses.replace(run, calibrations=(floor,)))
    assert [row[3] for row in tables.overview(found).rows] == ["90.0", "4.00†"]
    assert "A mean latency of tuned lies inside the tail of the tester's own floor." in found.caveats
