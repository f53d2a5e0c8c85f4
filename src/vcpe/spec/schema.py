"""A JSON Schema of campaign files, for editors. It knows keys and shapes; only the loader knows what fits together."""

import json
import re
from collections.abc import Iterable
from typing import Any, get_args

from vcpe.spec import units, values
from vcpe.spec.campaign import DIRECTIONS, Neighbour, Spacing
from vcpe.spec.loader import TRIALS_MAX
from vcpe.spec.metrics import METRICS
from vcpe.spec.profiles import KNOBS, Knobs, shipped_profiles
from vcpe.spec.read_gates import FACTOR_KEYS
from vcpe.spec.replay import SUFFIXES
from vcpe.spec.traffic import FLOWS_MAX
from vcpe.spec.wan.read_network import QUEUE_MAX, ROUTES_MAX

Schema = dict[str, Any]


def _any_case(pattern: str) -> str:
    """JSON Schema's patterns have no flag for it. No letter of `pattern` may stand in brackets."""
    return re.sub(r"(?<!\\)[a-z]", lambda found: f"[{found[0]}{found[0].upper()}]", pattern)


def _text(pattern: str, *examples: str) -> Schema:
    fix = {"patternErrorMessage": f"Write it like {' or '.join(examples)}.", "examples": examples} if examples else {}
    return {"type": "string", "pattern": f"^({pattern})$", **fix}


def _words(words: Iterable[str]) -> Schema:
    """An editor completes from the enum."""
    known = list(words)
    return _either({"enum": known}, _text(_any_case("|".join(known))))


def _either(*choices: Schema) -> Schema:
    return {"anyOf": choices}


def _integer(low: int, high: int) -> Schema:
    return _either({"type": "integer", "minimum": low, "maximum": high}, _text("[0-9]+"))


def _several(item: Schema) -> Schema:
    return _either({"type": "array", "items": item, "minItems": 1}, item)


def _keys(required: Iterable[str] = (), /, **keys: tuple[Schema, str]) -> Schema:
    """Each key has its schema and its description. A trailing _ keeps a key apart from Python's own words."""
    described = {key.removesuffix("_"): {"description": text, **schema} for key, (schema, text) in keys.items()}
    return {"type": "object", "properties": described, "required": list(required), "additionalProperties": False}


def _by_name(item: Schema) -> Schema:
    return {"type": "object", "additionalProperties": _either(item, _OFF)}


def _amount(known: Iterable[str], *examples: str) -> Schema:
    return _either(_text(units.NUMBER + f"({_any_case('|'.join(known))})", *examples), {"enum": [0, "0"]})


_NAME = {"type": ["string", "number"]}
_OFF = _either({"const": False}, _text(_any_case("|".join(word for word, on in values.BOOLEANS.items() if not on))))
_BOOLEAN = _either({"type": "boolean"}, _text(_any_case("|".join(values.BOOLEANS))))
_TIME = _amount(units.SECONDS, "20 s", "5 min")
_DELAY = _amount([*units.MICROSECONDS, "\N{MICRO SIGN}s", "\N{GREEK SMALL LETTER MU}s"], "500 us", "5 ms")
_PERCENT = _amount(["%"], "1 %")
_RATE = _text(
    units.NUMBER + f"(?!{units.BYTE_RATE}$)" + _any_case(f"({units.RATE_UNIT}|calls?)"),
    "10 Mbps",
    "2000 pps",
    "30 calls",
)
_BYTES = _either({"type": "integer"}, _text(_any_case(r"[0-9]+\s*(b|bytes?)?")))
_FRAME = _either(
    {"type": "integer", "minimum": units.FRAME_BYTES[0], "maximum": units.FRAME_BYTES[-1]},
    _text(_any_case(r"[0-9]+\s*(b|bytes?)?|imix|g\.?711|(a|b|c|d|e|f|g)+"), "256", "imix", "g711", "aaafg"),
    _text(f".*({_any_case('|'.join(map(re.escape, SUFFIXES)))})", "call.pcap"),
)
_TOPOLOGY = _either(_words(["single", "chain"]), _text(_any_case("chain(-|_| )?[0-9]+"), "chain-4"))
_QUEUE = _integer(1, QUEUE_MAX)
_DSCP = (_integer(0, 63), "The frames' DSCP.")
_LOAD = {
    "rate": (_RATE, "For each direction: frames a second, bits at layer 1, or voice calls."),
    "dscp": _DSCP,
    "flows": (_integer(1, FLOWS_MAX), "UDP source ports, used in turn."),
    "spacing": (_words(get_args(Spacing)), "Poisson's random gaps let no periodic stall fall between the frames."),
}


def _profiles() -> tuple[Schema, str]:
    knobs = {
        name: (_words(get_args(field.annotation)) if get_args(field.annotation) else _BOOLEAN, KNOBS[name].description)
        for name, field in Knobs.model_fields.items()
    }
    base = (_either(_words(shipped_profiles()), _NAME), "A shipped profile, or an earlier one of this file.")
    own = _keys(["name"], name=(_NAME, "Its name in the report."), base=base, **knobs)
    return _several(_either(_words(shipped_profiles()), own)), "What is compared. The first is the reference."


def _common() -> dict[str, tuple[Schema, str]]:
    spellings = _text(_any_case("|".join(METRICS)).replace("_", "[-_. ]"))
    number = _either({"type": "number"}, _text(units.NUMBER))
    amount = _either(_DELAY, _PERCENT, _RATE, number, _text(f"-{units.NUMBER}\\S+"))
    gate = _keys(
        ["metric"],
        metric=(_either({"enum": list(METRICS)}, spellings), "The figure."),
        max=(amount, "The most that the figure may be, with its unit."),
        min=(amount, "The least that the figure may be, with its unit."),
        max_ratio=(number, "A limit on a time's ratio to the reference."),
        min_ratio=(number, "A limit on a rate's or a score's ratio to the reference."),
        max_slowdown=(_PERCENT, "A limit on how much worse it is than in the accepted run."),
        direction=(_words(DIRECTIONS), "Default: both."),
        **{key: (_several(_NAME), f"The {factor}s that it covers.") for key, factor in FACTOR_KEYS.items()},
        profiles=(_several(_NAME), "The profiles that it covers."),
        topologies=(_several(_NAME), "The topologies that it covers."),
        frames=(_several(_NAME), "The frame profiles that it covers."),
    )
    return {
        "name": (_NAME, "Default: the file's name."),
        "profiles": _profiles(),
        "duration": (_TIME, "The measured window of a trial."),
        "warmup": (_TIME, "Traffic before the window. Default: 1 s."),
        "drain": (_TIME, "The longest wait for missing frames. Default: 2 s."),
        "repetitions": (_integer(1, TRIALS_MAX), "Rounds. An interval needs three, which is the default."),
        "max_repetitions": (_integer(1, TRIALS_MAX), "Rounds at most, for cells whose gates are undecided."),
        "quiet_wait": (_TIME, "How long a local run may wait, and repeat, while the machine is busy. Default: 2 min."),
        "seed": (_integer(0, 2**53), "Sets the order of trials."),
        "gates": (_several(gate), "Limits that fail a run."),
    }


def _through_chains() -> Schema:
    direction = _keys(**_LOAD, frame=(_FRAME, "In place of each trial's frame profile."))
    search = _keys(
        ["max"],
        max=(_RATE, "The highest rate to try."),
        min=(_RATE, "Default: a thousandth of max."),
        duration=(_TIME, "Of a step."),
        width=(_PERCENT, "The precision. Default: 1 %."),
        trials=(_integer(1, 9), "A rate must pass in most of this many steps."),
        loads=(_several(_PERCENT), "Shares of the NDR at which latency is then measured."),
    )
    return _keys(
        ["profiles", "topologies", "frames", "duration"],
        **_common(),
        topologies=(_several(_TOPOLOGY), "One router, two in series, or chain-N."),
        frames=(_several(_FRAME), "Sizes with the FCS, imix, g711, RFC 6985 genomes, or captures."),
        **_LOAD,
        upstream=(direction, "From the LAN to the WAN."),
        downstream=(direction, "From the WAN to the LAN."),
        search=(search, "Find NDR and PDR, in place of a rate."),
        interval=(_TIME, "A soak is judged in parts of this length."),
        neighbours=(_several(_words(get_args(Neighbour))), "Load on the node; a cell for each."),
        order=(_words(["interleaved", "grouped"]), "Grouping saves reboots."),
        control=(_BOOLEAN, "Run the reference twice, as an A/A control."),
        ablation=(_either(_BOOLEAN, _several(_words(["all", *Knobs.model_fields]))), "Knobs to take away in turn."),
        sampling=(_several(_either(_TIME, _BOOLEAN)), "The period at which the node's activity is read."),
    )


def _scenario() -> dict[str, tuple[Schema, str]]:
    """No key is required, since a factor's level may supply it."""
    flow = _keys(
        from_=(_NAME, "A host."),
        to=(_several(_NAME), "Hosts."),
        protocol=(_words(["udp", "tcp"]), "Default: udp."),
        class_=(_either(_NAME, _OFF), "One of the classes."),
        path=(_either(_NAME, _OFF), "One of the paths, or auto. With none it goes by IP."),
        rate=(_RATE, "Of UDP payload."),
        payload=(_BYTES, "Of a datagram."),
        multicast=(_BOOLEAN, "Also for one receiver."),
        priority=(_integer(0, 7), "In a placement; 0 comes first."),
        max_delay=(_either(_DELAY, _OFF), "In a placement."),
        mss=(_BYTES, "Of TCP."),
        congestion=(_NAME, "Of TCP. Default: reno."),
    )
    traffic_class = _keys(
        dscp=_DSCP,
        traffic_class=(_integer(0, 7), "What marks it in a label."),
        share=(_PERCENT, "Its assured part of each link."),
        priority=(_integer(0, 7), "0 is served first. Default: 4."),
        borrow=(_BOOLEAN, "Whether it may use what others leave."),
        queue=(_either(_QUEUE, _OFF), "In packets."),
    )
    path = _keys(
        via=(_several(_several(_NAME)), "Routers, in one direction; for multicast, several such lists."),
        reserve=(_either(_RATE, _OFF), "Makes it a trunk."),
        borrow=(_BOOLEAN, "Whether the trunk may go beyond its rate."),
    )
    return {
        "flows": (_by_name(flow), "By name. The first is UDP, and gives a cell its figures."),
        "classes": (_by_name(traffic_class), "DiffServ classes, by name."),
        "paths": (_by_name(path), "Label-switched paths, by name."),
        "probes": (_either(_DELAY, _OFF), "The period of BFD on every link."),
        "placement": (_words(["optimal", "greedy"]), "How flows with path: auto get their paths."),
    }


def _through_wan() -> Schema:
    link = _keys(
        ["ends", "rate"],
        ends=({"type": "array", "items": _NAME, "minItems": 2, "maxItems": 2}, "Two routers."),
        rate=(_RATE, "Each way, at layer 1."),
        queue=(_QUEUE, "In packets. Default: 100."),
        delay=(_DELAY, "Only a placement heeds it."),
    )
    network = _keys(
        ["routers", "hosts", "links"],
        routers=(_several(_NAME), "Their names."),
        hosts=(_by_name(_NAME), "Each with its router."),
        links=(_several(link), "Between the routers."),
        routes=(_integer(0, ROUTES_MAX), "Further routes in each router, which no frame takes."),
        flow_cache=(_BOOLEAN, "false makes the switch look every packet up anew."),
        vcpe=(_NAME, "A host that is behind a vCPE."),
    )
    level = _keys(["name"], name=(_NAME, "Its name in the report."), **_scenario())
    return _keys(
        ["network", "flows", "duration"],
        **_common(),
        network=(network, "The WAN."),
        **_scenario(),
        factors=(_by_name(_several(level)), "By name, each with its levels. Every combination is a cell."),
        simulate=(_BOOLEAN, "Also run each cell in ns-2."),
        study=(_NAME, "A shipped study to set the run beside."),
        assumptions=(_several(_NAME), "Sentences for the report's first screen."),
    )


def campaign_schema() -> Schema:
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A vcpe campaign",
        "type": "object",
        "if": {"required": ["network"]},
        "then": _through_wan(),
        "else": _through_chains(),
    }


def schema_text() -> str:
    return json.dumps(campaign_schema(), indent=1) + "\n"
