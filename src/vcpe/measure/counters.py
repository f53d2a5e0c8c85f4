"""Frame counters at each hop of a node, read outside the measured window."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from vcpe.errors import LabError
from vcpe.host import daemons, ovs
from vcpe.host.shell import Host, words
from vcpe.records.node_view import SMIS, Counters
from vcpe.runtimes.running import Running
from vcpe.vnfs.table import VNFS

# Intel's MSR_SMI_COUNT, where the module msr is loaded. An SMI stops every CPU, so one of them tells.
_READ_SMIS = "dd if=/dev/cpu/0/msr bs=8 count=1 skip=52 iflag=skip_bytes 2>/dev/null | od -An -tu4 -N4"


def read_counters(host: Host, chain: Running) -> Counters:
    """Fails if the switch or a router has died, which would otherwise pass for a device's loss."""
    if (switch := chain.switch) is None:
        return {}
    sources = {vnf.name: vnf.counters for vnf in chain.vnfs if vnf.counters}
    dump = ("--names", f"--protocols={switch.protocols}", "dump-ports")
    tests = [daemons.alive_test(host, name) for name in chain.daemons]
    tests += [f"[ -d /proc/{pid} ]" for pid in chain.processes.values()]
    scripts = {"alive": "\n".join(f"{test} || exit 1" for test in tests)}
    scripts |= {"switch": "\n".join(ovs.command(switch.run_dir, "ovs-ofctl", *dump, name) for name in switch.bridges)}
    scripts |= {name: source.script for name, source in sources.items()}
    with blaming_the_dead(host, chain):
        found = host.sections(scripts | {SMIS: _READ_SMIS}, "read the counters of the switch and the routers")
    ports = ovs.parse_port_counters(found["switch"])
    tree: dict[str, Any] = {"switch": {ours: ports[name] for name, ours in switch.ports.items() if name in ports}}
    tree |= {name: VNFS[it.function].parse_counters[it.implementation](found[name]) for name, it in sources.items()}
    return ({SMIS: int(found[SMIS])} if found[SMIS] else {}) | {
        f"{device}.{group}.{name}": value
        for device, groups in tree.items()
        for group, counters in groups.items()
        for name, value in counters.items()
    }


def require_alive(host: Host, chain: Running) -> None:
    if chain.daemons:
        daemons.require_alive(host, list(chain.daemons))
    script = [f"[ -d /proc/{pid} ] || echo {words(name)}" for name, pid in chain.processes.items()]
    if script and (dead := host.output("\n".join(script), "look at the node's processes").split()):
        raise host.error(f"{dead[0]} is no longer running. See the node's journal and /var/log/libvirt/qemu.")


@contextlib.contextmanager
def blaming_the_dead(host: Host, chain: Running) -> Iterator[None]:
    """A step that fails because the switch or a router has died reports that death, and not its own symptom."""
    try:
        yield
    except LabError:
        require_alive(host, chain)
        raise


def has_died(look: Callable[[], object]) -> bool:
    """`look` fails if a process has."""
    try:
        look()
    except LabError:
        return True
    return False


def increase(before: Counters, after: Counters) -> Counters:
    """Counters that did not move are left out."""
    return {name: value - before.get(name, 0) for name, value in after.items() if value != before.get(name, 0)}
