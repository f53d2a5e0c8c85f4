"""Reading the tester's lines of JSON."""

import json
from typing import Any

from vcpe.addresses import SIDES
from vcpe.records.distribution import Distribution, encode_buckets
from vcpe.records.measurement import DISTRIBUTIONS, PATHS, Measurement, PortResult, StreamResult
from vcpe.spec.plan import Stream, Traffic


def parse_result(line: str, traffic: Traffic) -> Measurement:
    raw = json.loads(line)
    ends = {side: PortResult(**port) for side, port in zip(SIDES, raw["ports"], strict=True)}
    streams = [
        stream_result(stream, counts | opening, ends[PATHS[stream.direction][1]])
        for stream, counts, opening in zip(traffic.sent, raw["streams"], raw["openings"], strict=True)
    ]
    return Measurement(**raw | {"ports": ends, "streams": streams, "fault": None if raw["last"] else "was cut short"})


def stream_result(stream: Stream, counts: dict[str, Any], receiver: PortResult) -> StreamResult:
    distributions = {
        name: Distribution(**found, histogram=encode_buckets(found["buckets"]))
        for name in DISTRIBUTIONS
        if (found := counts[name])
    }
    lost = max(0, counts["sent"] - counts["received"] - receiver.dropped)
    # A gap that the tester's own drops can fill is no outage.
    outages = [it for it in counts["outages"] if it["frames"] > receiver.dropped]
    own = {"outages": sorted(outages, key=lambda it: it["started_unix_ns"]), "lost": lost}
    # run.json holds a replay once.
    return StreamResult(**dict(stream) | counts | distributions | own | {"replay": None})
