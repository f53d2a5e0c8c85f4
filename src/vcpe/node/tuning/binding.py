"""Giving cards to vfio-pci, and back. driverctl repeats a binding at each boot."""

import json
import re
from collections.abc import Collection, Sequence

from vcpe.errors import InputError
from vcpe.host import nics
from vcpe.host.nics import BOUND_RECORD, DPDK_DRIVER, Bound, Nic
from vcpe.host.shell import Host, words
from vcpe.text import UNKNOWN, listed

NO_IOMMU = "the firmware offers no IOMMU, which DPDK's ports need. Turn on VT-d or AMD-Vi in its setup."
_USERS = {
    "switch": "ovs-vsctl --timeout=10 --bare --columns=name list Interface 2>/dev/null || true",
    "parents": "grep -lsv '^0$' /sys/bus/pci/devices/*/sriov_numvfs || true",
}


def choose(host: Host, found: list[Nic], names: Sequence[str]) -> list[str]:
    """The PCI addresses of these cards. It refuses any that the host lacks, or needs."""
    users = host.sections(_USERS, "find what uses the cards") if names else {}
    switched = [nic for nic in found if nic.name in users.get("switch", "").split()]
    through_switch = next((f"{nic.name} {nic.needed_because}" for nic in switched if nic.needed_because), None)
    addresses = []
    for name in names:
        if (nic := nics.find(found, name)) is None or nic.pci is None:
            known = ", ".join(f"{each.pci} ({each.name or each.driver})" for each in found if each.pci) or "none"
            raise InputError(f"{host.name}: has no PCI network card {name}. Those that it has: {known}.")
        reasons = {
            nic.needed_because: nic.needed_because,
            f"is in Open vSwitch, where {through_switch}": through_switch and nic in switched,
            "has virtual functions": nic.pci in users["parents"],
            "is in another network namespace": not (nic.name or nic.bound) and nic.driver not in (None, DPDK_DRIVER),
        }
        for reason in (reason for reason, holds in reasons.items() if holds):
            raise InputError(f"{host.name}: {name} {reason}, so it is not given to DPDK. Name another port.")
        addresses.append(nic.pci)
    if cause := shared_group(found, addresses):
        raise InputError(f"{host.name}: {cause}")
    return addresses


def shared_group(found: list[Nic], addresses: Sequence[str]) -> str | None:
    for nic in found:
        if nic.pci in addresses and (others := set(nic.group_mates) - set(addresses)):
            return (
                f"{nic.pci} shares its IOMMU group with {listed(sorted(others))}, so DPDK cannot have it alone. "
                "Use both ports of that card, or move it to another slot."
            )
    return None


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
    return Bound(name=nic.name or "", firmware=firmware[1] if firmware else UNKNOWN, driver=nic.driver)


def _save(host: Host, record: dict[str, Bound]) -> None:
    if record:
        host.write(BOUND_RECORD, json.dumps({address: bound.plain() for address, bound in record.items()}))
    else:
        host.output(words("rm", "-f", BOUND_RECORD), f"remove {BOUND_RECORD}")
