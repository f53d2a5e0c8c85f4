"""Network namespaces, the veth pairs between them, and taps."""

from collections.abc import Iterable

from vcpe.cpus.lists import kernel_mask
from vcpe.host import ledger
from vcpe.host.ledger import Entry, Part
from vcpe.host.shell import Host, in_namespace, words
from vcpe.model import Model

_MOUNT = "/run/netns"
_TAKEN = "taken"


class LinkEnd(Model):
    namespace: str | None  # None for the host's own
    name: str
    mac: str | None = None


def create_all(host: Host, part: Part, names: Iterable[str], links: Iterable[tuple[LinkEnd, LinkEnd]]) -> None:
    for name in names:
        create(host, part, name)
    for near, far in links:
        connect(host, part, near, far)


def create(host: Host, part: Part, name: str) -> None:
    entry = Entry(part=part, kind="namespace", name=name)
    # `ip netns add` mounts this folder on itself, and `ip netns delete` leaves it so.
    mount = Entry(part="wiring", kind="namespace_mount", name=_MOUNT)
    # IPv6 would send frames of its own accord.
    quiet = 'for knob in /proc/sys/net/ipv6/conf/*/disable_ipv6; do [ ! -e "$knob" ] || echo 1 >"$knob"; done'
    script = [
        f"if {exists_test(entry)}; then echo {_TAKEN}; exit; fi",
        f"if ! mountpoint -q {_MOUNT}; then {ledger.record_script(host, mount)}; fi",
        ledger.record_script(host, entry),
        words("ip", "netns", "add", name),
        words(*in_namespace(name), "sh", "-ec", quiet),
    ]
    if host.output("\n".join(script), f"create namespace {name}").strip() == _TAKEN:
        raise host.error(f"namespace {name} exists, but this lab did not make it. Delete or rename it.")


def connect(host: Host, part: Part, near: LinkEnd, far: LinkEnd) -> None:
    def described(end: LinkEnd) -> list[str]:
        namespace = ["netns", end.namespace] if end.namespace else []
        return ["name", end.name, *namespace, *(["address", end.mac] if end.mac else [])]

    # A namespace's links vanish some time after it does, too late for a new link of the same name.
    script = [_claim_link(host, part, near)]
    script.append(words("ip", "link", "add", *described(near), "type", "veth", "peer", *described(far)))
    for end in (near, far):
        # With the offload on, a switch in userspace forwards UDP and TCP with unfinished checksums.
        script.append(words(*in_namespace(end.namespace), "ethtool", "--offload", end.name, "tx", "off"))
        script.append(_raise_script(end))
    host.output("\n".join(script), f"connect {near.name} to {far.name}")


def create_tap(host: Host, part: Part, tap: LinkEnd) -> None:
    create = words(*_ip(tap.namespace), "tuntap", "add", "dev", tap.name, "mode", "tap", "vnet_hdr")
    host.output(f"{_claim_link(host, part, tap)}\n{create}\n{_raise_script(tap)}", f"create the tap {tap.name}")


def steer(host: Host, part: Part, end: LinkEnd, cpu: int) -> None:
    """A veth hands each frame to its sender's CPU, in the sender's own call. A card would queue it, and interrupt."""

    def write(mask: str) -> str:
        knob = f"/sys/class/net/{end.name}/queues/rx-0/rps_cpus"
        return words(*in_namespace(end.namespace), "sh", "-ec", f"echo {mask} >{words(knob)}")

    exists = exists_test(Entry(part=part, kind="link", name=end.name, namespace=end.namespace))
    ledger.record(host, Entry(part=part, kind="change", name=f"RPS on {end.name}", undo=write("0"), exists=exists))
    host.output(write(kernel_mask([cpu])), f"give {end.name} a CPU to receive on, for which /sys must be writable")


def _ip(namespace: str | None) -> list[str]:
    return ["ip", "-n", namespace] if namespace else ["ip"]


def _claim_link(host: Host, part: Part, end: LinkEnd) -> str:
    """Returns the shell text that records it."""
    entry = Entry(part=part, kind="link", name=end.name, namespace=end.namespace)
    if end.namespace is None and host.succeeds(exists_test(entry)):
        raise host.error(f"interface {end.name} exists, but this lab did not make it. Delete or rename it.")
    return ledger.record_script(host, entry)


def _raise_script(end: LinkEnd) -> str:
    knob = words(f"/proc/sys/net/ipv6/conf/{end.name}/disable_ipv6")
    quiet = "" if end.namespace else f"[ ! -e {knob} ] || echo 1 >{knob}\n"
    return quiet + words(*_ip(end.namespace), "link", "set", "dev", end.name, "up")


def exists_test(entry: Entry) -> str:
    if entry.kind == "link":
        return f"{words(*_ip(entry.namespace), 'link', 'show', 'dev', entry.name)} >/dev/null 2>&1"
    return words("test", "-e", f"{_MOUNT}/{entry.name}")


def remove(host: Host, entry: Entry) -> None:
    command = words("ip", "netns", "delete", entry.name)
    host.output(f"if {exists_test(entry)}; then {command}; fi", f"delete namespace {entry.name}")


def remove_link(host: Host, entry: Entry) -> None:
    # The link may go by itself between the test and the deletion.
    command = words(*_ip(entry.namespace), "link", "delete", "dev", entry.name)
    host.output(f"if ! {command} && {exists_test(entry)}; then exit 1; fi", f"delete link {entry.name}")


def remove_mount(host: Host, entry: Entry) -> None:
    """It stays if someone else has put a namespace there meanwhile."""
    folder = words(entry.name)
    host.output(
        f'if mountpoint -q {folder} && [ -z "$(ls -A {folder})" ]; then umount --lazy {folder}; fi',
        f"unmount {entry.name}",
    )
