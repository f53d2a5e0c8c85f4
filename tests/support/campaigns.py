"""A campaign file, and other ways in which people write it."""

EXAMPLE = """\
name: example
profiles:
  - baseline
  - tuned
  - {name: unpinned, base: tuned, pinning: false}
topologies: [single, chain]
frames: [64, 256, imix, 1500]
rate: 10 Mbps
warmup: 20 s
duration: 5 min
repetitions: 5
"""

SPELLINGS = [
    *(("10 Mbps", rate) for rate in ("10Mbps", "10 Mbit/s", "10 MBPS", "10 mb/s", "10 Mbits/sec", "0.01 Gbps")),
    *(("5 min", duration) for duration in ("5m", "300s", "5 MIN", "'300 seconds'")),
    ("256, imix, 1500", "256B, IMIX, 1500 bytes"),
    ("[single, chain]", "[Single, CHAIN-2]"),
    ("- tuned", "- Tuned"),
    ("pinning: false", "pinning: 'No'"),
    ("repetitions: 5", "repetitions: '5'"),
    ("{name: unpinned, base: tuned,", "{<<: {base: tuned, pinning: true}, name: unpinned,"),
    ("rate:", "RATE:"),
]


def key_sets(schema):
    """The keys of each mapping that a JSON Schema describes."""
    if isinstance(schema, dict) and "properties" in schema:
        yield frozenset(schema["properties"])
    for part in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list | tuple) else ():
        yield from key_sets(part)
