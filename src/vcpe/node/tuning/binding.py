"""Giving cards to vfio-pci, and back. driverctl repeats a binding at each boot."""

import json
import re
from collections.abc import Collection

from vcpe.host import nics, parts
from vcpe.host.nics import BOUND_RECORD, DPDK_DRIVER, Bound, Nic
from vcpe.host.shell import Host, words
from vcpe.text import UNKNOWN


def differences(found: list[Nic], wanted: Collection[str]) -> dict[str, tuple[str, str]]:
    """For each card that is to change, its driver now and then. A card that others gave to DPDK is left so."""
    changes: dict[str, tuple[str, str]] = {}
    for nic in found:
        if nic.pci and nic.pci in wanted and not (nic.driver == DPDK_DRIVER and nic.bound):
            changes[nic.pci] = (nic.driver or "no driver", DPDK_DRIVER)
        elif nic.pci and nic.pci not in wanted and nic.bound:
            changes[nic.pci] = (nic.driver or "no driver", "its kernel driver")
    return changes


def apply(host: Host, found: list[Nic], wanted: Collection[str]) -> None:
    changes = differences(found, wanted)
    cards = {nic.pci: nic for nic in found if nic.pci}
    for address in changes.keys() & wanted:
        if reason := cards[address].needed_because:
            raise host.error(f"{address} {reason}, so it is not given to DPDK. Name another port.")
    # A card cannot change hands while a switch holds it.
    parts.clear(host)
    record = {address: nic.bound for address, nic in cards.items() if nic.bound}
    record |= {address: _describe(host, cards[address]) for address in wanted if address not in record}
    _save(host, record)
    for address in changes:
        override = words(f"/etc/driverctl.d/pci-{address}")
        if address in wanted:
            host.output(words("driverctl", "set-override", address, DPDK_DRIVER), f"give {address} to DPDK", 120)
            continue
        # driverctl refuses to undo an override that is saved but not in force.
        undo = f"{words('driverctl', 'unset-override', address)} || rm -f {override}\nudevadm settle"
        host.output(undo, f"give {address} back to the kernel", 180)
    _save(host, {address: bound for address, bound in record.items() if address in wanted})
    for address, (now, then) in differences(nics.read_nics(host), wanted).items():
        raise host.error(f"{address} has {now}, and did not take {then}. See the kernel's log.")


def _describe(host: Host, nic: Nic) -> Bound:
    shown = host.attempt(words("ethtool", "--driver", nic.name)).stdout if nic.name else ""
    firmware = re.search(r"firmware-version: (\S.*)", shown)
    return Bound(name=nic.name or "", firmware=firmware[1] if firmware else UNKNOWN)


def _save(host: Host, record: dict[str, Bound]) -> None:
    if record:
        host.write(BOUND_RECORD, json.dumps({address: bound.plain() for address, bound in record.items()}))
    else:
        host.output(words("rm", "-f", BOUND_RECORD), f"remove {BOUND_RECORD}")
