"""What each of the switch's own knobs is in Open vSwitch, and whether a build has it."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from vcpe.errors import Obstacle
from vcpe.host.shell import Host, words
from vcpe.spec.profiles import SWITCH_KNOBS, Knobs

PROGRAMS = {
    True: "/usr/lib/openvswitch-switch-dpdk/ovs-vswitchd-dpdk",
    False: "/usr/lib/openvswitch-switch/ovs-vswitchd",
}  # by whether it has DPDK


class OvsKeys(NamedTuple):
    keys: tuple[str, ...]  # each is set; a build needs to know only one
    text: Callable[[Any], str] = str
    of_port: bool = False  # an option of each DPDK port that is no vhost-user one, and not of the switch


SETTINGS = {
    # The placement acts on it.
    "pmd_count": OvsKeys(()),
    # Open vSwitch 3.2 renamed it.
    "pmd_sleep": OvsKeys(("pmd-sleep-max", "pmd-maxsleep")),
    "tx_flush": OvsKeys(("tx-flush-interval",)),
    "queue_count": OvsKeys(("n_rxq",), of_port=True),
    "queue_size": OvsKeys(("n_rxq_desc", "n_txq_desc"), of_port=True),
    "emc": OvsKeys(("emc-insert-inv-prob",), lambda _: "0"),
    "smc": OvsKeys(("smc-enable",), lambda _: "true"),
}
_AFXDP_KEYS = ("xdp-mode",)


def _turned(knobs: Knobs) -> Iterator[tuple[str, OvsKeys]]:
    return ((name, SETTINGS[name]) for name in SWITCH_KNOBS if name in knobs.tuned)


def settings_of(knobs: Knobs, of_port: bool) -> dict[str, str]:
    return {
        key: it.text(getattr(knobs, name)) for name, it in _turned(knobs) if it.of_port == of_port for key in it.keys
    }


def lacking(host: Host, profiles: Iterable[Knobs]) -> list[Obstacle]:
    """Open vSwitch takes any key without a word, but its program holds each one that it reads."""
    scripts = {}
    for knobs in profiles:
        program = PROGRAMS[knobs.datapath == "dpdk"]
        needs = {name: it.keys for name, it in _turned(knobs) if it.keys}
        for name, keys in (needs | ({"datapath: afxdp": _AFXDP_KEYS} if knobs.datapath == "afxdp" else {})).items():
            # A distribution may keep them in a shared library.
            files = f"{words(program)} $(ldd {words(program)} | grep -o '/[^ ]*libopenvswitch[^ ]*')"
            search = words("grep", "-qsF", *(f"--regexp={key}" for key in keys))
            scripts[f"{program} has no {name}"] = f"[ ! -e {words(program)} ] || {search} {files} || echo lacks"
    found = host.sections(scripts, "look at Open vSwitch") if scripts else {}
    fix = "Remove that knob, or install an Open vSwitch that has it."
    return [Obstacle("switch", f"{lack}. {fix}") for lack, holds in found.items() if holds]
