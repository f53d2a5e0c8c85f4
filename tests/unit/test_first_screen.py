"""The answer in words, which is the same in the terminal, the Markdown and the page."""

import html
import re

import pytest

from support.cli import call
from support.samples import beside_load, both_ways, steady, stored_run
from vcpe.analysis.summary import summarise
from vcpe.report.verdicts import first_screen

P99 = {"metric": "latency_p99", "max": "500 us"}


def usual(trial):
    delays = {"baseline": [200_000] * 980 + [1_125_000] * 20, "tuned": [42_000] * 999 + [5_500_000]}
    return [both_ways(delays[trial.profile], sent=4000)]


def lines(tmp_path, attempts=usual, **keys):
    run = stored_run(tmp_path, attempts, repetitions=3, **keys)
    return first_screen(run, summarise(run))


def test_it_says_who_meets_the_sla_by_what_margin_what_tuning_bought_and_cost_and_what_to_do(tmp_path):
    found = lines(tmp_path, gates=P99)
    assert [line.text for line in found] == [
        "SLA met by tuned, missed by baseline.",
        "baseline fails 1 of 1 check, worst in p99 latency (1 router, 256): 1,125 µs against a limit of 500 µs.",
        "tuned comes closest to a limit in p99 latency (1 router, 256): 42.1 µs against a limit of 500 µs, "
        "with 91 % to spare.",
        "Against baseline, tuned cut mean latency by 78 %. It is worse in a typical round's maximum latency and "
        "3 other figures. Its worst frame was later: 5,500 µs against 1,125 µs.",
        "baseline reserves none of 2 CPUs and no hugepages, and uses 0 MB of other memory; "
        "tuned reserves 2 of 2 CPUs and 4 MB of hugepages, and uses 0 MB of other memory.",
        "Next: see in the report the worst frames of baseline, and its audit.",
    ]
    told = call("report", tmp_path / "run").stdout
    markdown = (tmp_path / "run/report.md").read_text().partition("\n## ")[0].replace("\\", "")
    page = html.unescape(re.sub("<[^>]*>", "", (tmp_path / "run/report.html").read_text().partition("<h2")[0]))
    assert [line.text for line in found if not all(line.text in it for it in (told, markdown, page))] == []


@pytest.mark.parametrize(
    ("keys", "text", "tone"),
    [
        ({"gates": P99 | {"max": "2 ms"}}, "SLA met by baseline and tuned.", "met"),
        ({"gates": {"metric": "loss", "max": "0.001 %"}}, "SLA undecided for baseline and tuned.", "open"),
        (
            {"gates": [P99 | {"max": "2 ms"}, {"metric": "latency_p50", "max_slowdown": "9 %"}]},
            "SLA met by baseline and tuned, as far as it was judged: 2 of 4 checks could not be made, "
            "because no run is accepted yet.",
            "open",
        ),
        ({}, "The campaign sets no gate, so it has no SLA. The voice budgets are met by baseline and tuned.", "met"),
    ],
)
def test_only_an_sla_that_is_wholly_met_is_green(tmp_path, keys, text, tone):
    assert lines(tmp_path, **keys)[0] == (text, tone)


def test_without_a_gate_a_failed_device_misses_the_voice_budgets(tmp_path):
    first, *_ = lines(tmp_path, lambda trial: [steady(40_000, lost=5)] if trial.profile == "tuned" else usual(trial))
    assert (first.text.endswith("met by baseline, missed by tuned."), first.tone) == (True, "missed")


def test_on_a_busy_machine_it_names_no_winner(tmp_path):
    told = " ".join(line.text for line in lines(tmp_path, lambda trial: [beside_load(*usual(trial))]))
    assert "which decides nothing: the machine was busy." in told
    assert not re.search("better|worse|cut|raised|later|earlier", told)


def test_it_tells_of_a_device_that_sends_frames_twice(tmp_path):
    found = lines(tmp_path, lambda trial: [steady(40_000, duplicates=700 * (trial.profile == "tuned"))])
    assert [line.text for line in found if "delivered" in line.text] == ["tuned delivered 2,100 duplicates."]
