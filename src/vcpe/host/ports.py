"""Making a server's kernel interfaces fit to carry a trial, in a way that teardown undoes."""

import re
from collections.abc import Sequence

from vcpe.host import ethtool, ledger
from vcpe.host.ledger import Entry, Part
from vcpe.host.shell import Host, words

_CARRIER_TIMEOUT_S = 30


def _change(host: Host, port: str, what: str, command: str, undo: str, part: Part = "wiring") -> None:
    exists = words("ip", "link", "show", "dev", port)
    ledger.record(host, Entry(part=part, kind="change", name=what, undo=undo, exists=exists))
    host.output(command, f"set {what}")


def take_all(host: Host, names: list[str], for_timing: bool) -> bool:
    """Returns whether anything was changed that had not been before."""
    before = ledger.entries(host)
    for name in names:
        _take(host, name, for_timing)
    return ledger.entries(host) != before


def _take(host: Host, name: str, for_timing: bool) -> None:
    # The host must neither chatter on the port nor route the trial's frames out of another one.
    wanted = {f"/proc/sys/net/ipv6/conf/{name}/disable_ipv6": "1", f"/proc/sys/net/ipv4/conf/{name}/forwarding": "0"}
    scripts = {path: f"cat {words(path)} 2>/dev/null || true" for path in wanted}
    scripts["flags"] = words("cat", f"/sys/class/net/{name}/flags")
    found = host.sections(scripts, f"read the state of {name}")
    for path, value in wanted.items():
        if found[path] not in ("", value):
            _change(host, name, path, f"echo {value} >{words(path)}", f"echo {found[path]} >{words(path)}")
    if not int(found["flags"], 16) & 1:
        link = words("ip", "link", "set", "dev", name)
        _change(host, name, f"the link {name}", f"{link} up", f"{link} down")
    # Once it is up, because some drivers take none of these before.
    for setting in (ethtool.PAUSE, *ethtool.FOR_TIMING * for_timing):
        what = f"the {setting.name} of {name}"
        if change := setting.plan(host.output(setting.show_script(name), f"read {what}")):
            # What a driver refuses is in the audit.
            _change(host, name, what, setting.set_script(name, change.calls), setting.undo_script(name, change))


def use_one_queue(host: Host, names: Sequence[str]) -> None:
    """An AF_XDP socket reads one queue, and a card spreads its flows over all. It lasts only as long as the chain."""
    for name in names:
        shown = host.attempt(words("ethtool", "--show-channels", name)).stdout.partition("Current")[2]
        for kind, count in re.findall(r"(RX|Combined):\s*([2-9]|\d\d+)\b", shown):
            change = words("ethtool", "--set-channels", name, kind.lower())
            _change(host, name, f"the {kind} queues of {name}", f"{change} 1", f"{change} {count}", "chain")


def await_carrier(host: Host, names: list[str]) -> None:
    """A copper link takes seconds to train. If it never does, the probe says so."""
    up = " && ".join(words("grep", "-qs", "1", f"/sys/class/net/{name}/carrier") for name in names)
    host.attempt(f"until {up}; do sleep 0.2; done", _CARRIER_TIMEOUT_S)
