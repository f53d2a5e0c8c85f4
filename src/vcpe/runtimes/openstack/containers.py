"""Hosts as systemd containers on this machine, in namespaces that have no route out.

The control machine reaches each through a forwarder on its own loopback.
"""

import ipaddress
import subprocess
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from vcpe.errors import InputError, LabError
from vcpe.host import daemons, namespaces, sources
from vcpe.host.daemons import Daemon
from vcpe.host.namespaces import LinkEnd
from vcpe.host.shell import CACHE_DIR, STATE_DIR, Host, words
from vcpe.model import Model
from vcpe.node.wiring import TESTER_NAMESPACE
from vcpe.resources import resource
from vcpe.runtimes.openstack.access import API_PORTS
from vcpe.spec.host_vars import HostVars

SUITE = "trixie"
_BOOT_SCRIPT = STATE_DIR / "wiring" / "boot.sh"
_END_TIMEOUT_S = 30
_USUAL_DISK_MB = 3072
_MANAGE = "vcpe-manage"
_RECIPE = "roles/containers/files"


class Container(Model):
    name: str
    address: ipaddress.IPv4Address  # on the management network
    ssh_address: ipaddress.IPv4Address
    ssh_port: int


class Rack(Model):
    namespaces: tuple[str, ...]
    links: tuple[tuple[LinkEnd, LinkEnd], ...]
    setup: str
    forwarders: tuple[Daemon, ...]
    containers: tuple[Daemon, ...]


def require_all(containers: Sequence[Container], hosts: Sequence[HostVars]) -> None:
    """They boot as a set, and another set would take the place of a cloud that runs."""
    known = {name for host in hosts for name in (host.name, host.controller and host.controller.name)}
    for container in (container for container in containers if container.name not in known):
        raise InputError(
            f"{container.name}: is a container, but neither the controller nor a node in this play. "
            "Drop --limit, or take it out of the group containers."
        )


def disk_mb(hosts: Sequence[HostVars]) -> int:
    """What a container may write. Nova starts no guest whose disk is larger than the node's."""
    sizes_gb = [host.router.size.disk_gb for host in hosts if host.is_node and host.router.size]
    return _USUAL_DISK_MB + 1024 * (max([1, *sizes_gb]) - 1)


def ensure_root(host: Host, packages: Sequence[str], build: bool) -> tuple[str, bool]:
    """The folder that holds the recipe and the root that every container starts from, and whether it was lacking."""
    folder = sources.build_folder(CACHE_DIR / "containers", resource(_RECIPE), " ".join([SUITE, *packages]))
    lacking = not host.succeeds(words("test", "-d", folder / "root"))
    if lacking and build:
        sources.upload(host, resource(_RECIPE), folder)
        make = words("sh", "make-root", SUITE, "partial", f"--include=systemd-container {' '.join(packages)}")
        script = [words("cd", folder), "umask 022", make, "sh quiet-root partial", "mv partial root"]
        host.output("\n".join(script), "build the containers' root", 3600)
    return str(folder), lacking


def ensure_login(host: Host, folder: str, containers: Sequence[Container], keys: Path) -> str:
    """Makes the control machine's key and its known_hosts, and returns the public key."""
    keys.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (keys / "key").exists():
        try:
            command = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "vcpe", "-f", str(keys / "key")]
            subprocess.run(command, check=True, timeout=60)
        except (OSError, subprocess.SubprocessError) as error:
            raise LabError(f"{keys}: cannot make an SSH key: {error}") from None
    host_key = " ".join(host.read(PurePosixPath(folder) / "root/etc/ssh/ssh_host_ed25519_key.pub").split()[:2])
    (keys / "known_hosts").write_text("".join(f"[{it.ssh_address}]:{it.ssh_port} {host_key}\n" for it in containers))
    return (keys / "key.pub").read_text().strip()


def plan_rack(containers: Sequence[Container], hosts: Sequence[HostVars], folder: str, public_key: str) -> Rack:
    nodes = {host.name: host for host in hosts if host.is_node}
    controller = next(host.controller for host in hosts if host.controller)
    gateway = ipaddress.ip_network(f"{controller.address}/24", strict=False)[1]
    setup = [words("ip", "-n", _MANAGE, "link", "add", "hub", "up", "type", "bridge")]
    setup.append(words("ip", "-n", _MANAGE, "address", "add", f"{gateway}/24", "dev", "hub"))
    links, forwarders, booted = [], [], []
    for index, container in enumerate(containers):
        namespace, node = f"vcpe-{container.name}", nodes.get(container.name)
        links.append((LinkEnd(namespace=_MANAGE, name=f"port{index}"), LinkEnd(namespace=namespace, name="manage")))
        setup.append(words("ip", "-n", _MANAGE, "link", "set", f"port{index}", "master", "hub"))
        setup.append(words("ip", "-n", namespace, "address", "add", f"{container.address}/24", "dev", "manage"))
        if node and node.ports and node.tester_ports:
            links += [
                (LinkEnd(namespace=namespace, name=near), LinkEnd(namespace=TESTER_NAMESPACE, name=far))
                for near, far in zip(node.ports.by_side().values(), node.tester_ports.by_side().values(), strict=True)
            ]
        forwarders.append(_forwarder(container.name, container.ssh_address, container.ssh_port, container.address, 22))
        booted.append(_container(container, folder, public_key, disk_mb(hosts), container.name == controller.name))
    forwarders += [
        _forwarder(controller.name, ipaddress.IPv4Address(controller.public_address), port, controller.address, port)
        for port in API_PORTS.values()
    ]
    return Rack(
        namespaces=(TESTER_NAMESPACE, _MANAGE, *(f"vcpe-{container.name}" for container in containers)),
        links=tuple(links),
        setup="\n".join(setup),
        forwarders=tuple(forwarders),
        containers=tuple(booted),
    )


def boot(host: Host, rack: Rack) -> None:
    namespaces.create_all(host, "wiring", rack.namespaces, rack.links)
    host.output(rack.setup, "set up the containers' management network")
    host.write(_BOOT_SCRIPT, resource(f"{_RECIPE}/boot.sh").read_text())
    # The forwarders first, so that they stop last, when their connections have closed.
    daemons.start_all(host, "wiring", [*rack.forwarders, *rack.containers])


def _forwarder(name: str, near: ipaddress.IPv4Address, near_port: int, far: object, far_port: int) -> Daemon:
    if not near.is_loopback:
        raise InputError(f"{name}: a container is reached over loopback, and {near} is not on it. Use 127.x.x.x.")
    # Without shut-down, the end of each answer would reach the client half a second late.
    onward = rf"EXEC:nsenter --net=/run/netns/{_MANAGE} socat STDIO\,shut-down TCP4\:{far}\:{far_port}\,nodelay,nofork"
    listen = f"{near}:{near_port}"
    return Daemon(
        name=f"forward-{near}-{near_port}",
        argv=("socat", f"TCP4-LISTEN:{near_port},bind={near},reuseaddr,nodelay,fork", onward),
        ready=("sh", "-c", f"ss -Hltn src {listen} | grep -q ."),
    )


def _container(container: Container, folder: str, public_key: str, size_mb: int, is_controller: bool) -> Daemon:
    name, work = container.name, STATE_DIR / "wiring" / container.name
    # Debian's compute services pull these in wherever they are installed.
    masked = () if is_controller else ("keystone", "mariadb", "mysql", "rabbitmq-server")
    greets = f"socat -T 2 -u TCP4:{container.ssh_address}:{container.ssh_port},readbytes=4 - | grep -q SSH-"
    argv = ("sh", str(_BOOT_SCRIPT), f"{folder}/root", name, str(work), str(size_mb), public_key, *masked)
    return Daemon(
        name=f"container-{name}",
        argv=("unshare", "--mount", "--propagation=private", *argv),
        ready=("sh", "-c", greets),
        afterwards=end_cgroup_script(work / "cgroup"),
    )


def end_cgroup_script(record: PurePosixPath) -> str:
    """A container outlives an nspawn that was killed, but cannot leave the cgroup that `record` names."""
    return f"""\
[ -s {words(record)} ] || exit 0
group=$(cat {words(record)})
[ -d "$group" ] || exit 0
deadline=$(($(date +%s) + {_END_TIMEOUT_S}))
until grep -qx 'populated 0' "$group/cgroup.events"; do
  if [ $(date +%s) -ge $deadline ]; then echo "processes in $group survived SIGKILL" >&2; exit 1; fi
  echo 1 >"$group/cgroup.kill"
  sleep 0.05
done
find "$group" -depth -type d -exec rmdir {{}} +"""
