"""Made-up histories of the shipped nightly, as the digests that a trend reads."""

import functools
from datetime import timedelta

from support.samples import START
from vcpe.history.digest import Digest, Measured
from vcpe.history.nights import Night
from vcpe.history.series import Collector
from vcpe.history.trend import follow
from vcpe.records.run import Environment
from vcpe.resources import find_campaign
from vcpe.spec.loader import load_campaign
from vcpe.spec.metrics import TIMES

CLEAN = {"loss": 0, "reordering": 0, "duplicates": 0, "availability": 100, "mos": 4.38, "r_factor": 91.8}


@functools.cache
def nightly_cells():
    campaign = load_campaign(find_campaign("nightly"))
    return [
        {"topology": topology.name, "frame": case.frame.name, "factors": case.factors, "profile": profile.name}
        for topology in campaign.topologies
        for case in campaign.cases
        for profile in campaign.profiles
        if not profile.is_control
    ]


def varied(noise, metric):
    """Means vary by 5 % a night and tails by 40 %, each by itself, which is the most that can mislead."""
    return noise.lognormvariate(0, 0.4 if metric.is_tail else 0.05)


def changes_in(noise, change=lambda night, cell, figures: {}, nights=30, vary=varied):
    """`change` gives the figures that differ from the usual. Each run's name is its night's number."""
    campaign = {"profile baseline": "", "profile tuned": "", "frames": "256, imix"}
    environment, collector = Environment(campaign=campaign, hardware={}, versions={}, settings={}), Collector()
    for number in range(nights):
        cells = []
        for index, cell in enumerate(nightly_cells()):
            figures = CLEAN | {it.name: 100 * (-1) ** it.higher_is_better * vary(noise, it) for it in TIMES}
            figures |= change(number, index, figures)
            cells.append(Measured(**cell, figures=figures, rounds_us={it.name: [figures[it.name]] for it in TIMES}))
        night = Night(run=str(number), started=START + timedelta(number), state="passed", campaign="nightly")
        collector.take(night, Digest.model_construct(environment=environment, cells=cells, searches=[]))
    return follow(collector)[1]
