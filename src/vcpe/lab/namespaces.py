"""Network namespaces and the veth pairs between them."""

from vcpe.lab import ledger
from vcpe.lab.host import Host, in_namespace, words
from vcpe.lab.ledger import Entry, Part
from vcpe.model import Model

_MOUNT = "/run/netns"


class LinkEnd(Model):
    namespace: str
    name: str
    mac: str | None = None


def create(host: Host, part: Part, name: str) -> None:
    entry = Entry(part=part, kind="namespace", name=name)
    if host.succeeds(exists_test(entry)):
        raise host.error(f"namespace {name} exists, but this lab did not make it. Delete or rename it.")
    if not host.succeeds(words("mountpoint", "-q", _MOUNT)):
        # `ip netns add` mounts this folder on itself, and `ip netns delete` leaves it so.
        ledger.record(host, Entry(part="wiring", kind="namespace_mount", name=_MOUNT))
    ledger.record(host, entry)
    # IPv6 would send frames of its own accord.
    quiet = 'for knob in /proc/sys/net/ipv6/conf/*/disable_ipv6; do [ ! -e "$knob" ] || echo 1 >"$knob"; done'
    host.output(
        f"{words('ip', 'netns', 'add', name)}\n{words(*in_namespace(name), 'sh', '-ec', quiet)}",
        f"create namespace {name}",
    )


def connect(host: Host, part: Part, near: LinkEnd, far: LinkEnd) -> None:
    def described(end: LinkEnd) -> list[str]:
        return ["name", end.name, "netns", end.namespace, *(["address", end.mac] if end.mac else [])]

    # A namespace's links vanish some time after it does, too late for a new link of the same name.
    ledger.record(host, Entry(part=part, kind="link", name=near.name, namespace=near.namespace))
    script = [words("ip", "link", "add", *described(near), "type", "veth", "peer", *described(far))]
    for end in (near, far):
        # With the offload on, a switch in userspace forwards UDP and TCP with unfinished checksums.
        script.append(words(*in_namespace(end.namespace), "ethtool", "--offload", end.name, "tx", "off"))
        script.append(words("ip", "-n", end.namespace, "link", "set", "dev", end.name, "up"))
    host.output("\n".join(script), f"connect {near.name} to {far.name}")


def exists_test(entry: Entry) -> str:
    if entry.kind == "link":
        return f"{words('ip', '-n', entry.namespace, 'link', 'show', 'dev', entry.name)} >/dev/null 2>&1"
    return words("test", "-e", f"{_MOUNT}/{entry.name}")


def remove(host: Host, entry: Entry) -> None:
    command = words("ip", "netns", "delete", entry.name)
    host.output(f"if {exists_test(entry)}; then {command}; fi", f"delete namespace {entry.name}")


def remove_link(host: Host, entry: Entry) -> None:
    # The link may go by itself between the test and the deletion.
    command = words("ip", "-n", entry.namespace, "link", "delete", "dev", entry.name)
    host.output(f"if ! {command} && {exists_test(entry)}; then exit 1; fi", f"delete link {entry.name}")


def remove_mount(host: Host, entry: Entry) -> None:
    """It stays if someone else has put a namespace there meanwhile."""
    folder = words(entry.name)
    host.output(
        f'if mountpoint -q {folder} && [ -z "$(ls -A {folder})" ]; then umount --lazy {folder}; fi',
        f"unmount {entry.name}",
    )
