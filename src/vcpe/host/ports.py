"""Making a server's kernel interfaces fit to carry a trial, in a way that teardown undoes."""

import re

from vcpe.host import ledger
from vcpe.host.ledger import Entry
from vcpe.host.shell import Host, words

_CARRIER_TIMEOUT_S = 30


def _change(host: Host, port: str, what: str, command: str, undo: str) -> None:
    exists = words("ip", "link", "show", "dev", port)
    ledger.record(host, Entry(part="wiring", kind="change", name=what, undo=undo, exists=exists))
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
    scripts["moderation"] = f"{words('ethtool', '--show-coalesce', name)} 2>/dev/null || true"
    found = host.sections(scripts, f"read the state of {name}")
    for path, value in wanted.items():
        if found[path] not in ("", value):
            _change(host, name, path, f"echo {value} >{words(path)}", f"echo {found[path]} >{words(path)}")
    if for_timing and (earlier := parse_moderation(found["moderation"])):
        # Frames are stamped in the interrupt, so moderation would count as the device's delay.
        none = [word for key in earlier for word in (key, "off" if key == "adaptive-rx" else "0")]
        # Some drivers refuse. The audit records what holds.
        command = f"{words('ethtool', '--coalesce', name, *none)} || true"
        _change(host, name, f"the moderation of {name}", command, restore_moderation(name, earlier))
    if not int(found["flags"], 16) & 1:
        link = words("ip", "link", "set", "dev", name)
        _change(host, name, f"the link {name}", f"{link} up", f"{link} down")


def restore_moderation(name: str, earlier: dict[str, str]) -> str:
    """Judged by reading back, since a driver that refused the change also refuses this. Adaptive goes on last."""
    script = [f"{words('ethtool', '--coalesce', name, *setting)} || true" for setting in reversed(earlier.items())]
    shown = r"Adaptive RX:\s*on" if "adaptive-rx" in earlier else rf"^rx-usecs:\s*{earlier['rx-usecs']}$"
    return "\n".join([*script, f"{words('ethtool', '--show-coalesce', name)} | grep -q {words(shown)}"])


def parse_moderation(show_coalesce: str) -> dict[str, str]:
    """The settings that hold a receive interrupt back, as `ethtool --coalesce` takes them."""
    adaptive = {"adaptive-rx": "on"} if re.search(r"Adaptive RX:\s*on", show_coalesce) else {}
    delay = re.search(r"^rx-usecs:\s*([1-9]\d*)", show_coalesce, re.MULTILINE)
    return adaptive | ({"rx-usecs": delay[1]} if delay else {})


def await_carrier(host: Host, names: list[str]) -> None:
    """A copper link takes seconds to train. If it never does, the probe says so."""
    up = " && ".join(words("grep", "-qs", "1", f"/sys/class/net/{name}/carrier") for name in names)
    host.attempt(f"until {up}; do sleep 0.2; done", _CARRIER_TIMEOUT_S)
