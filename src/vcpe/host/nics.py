"""A host's network cards: which one a port's name means, and whether the host needs it for itself."""

import json
import re
from typing import Any

from vcpe.addresses import port_key
from vcpe.host.shell import KEPT_DIR, Host
from vcpe.model import Model

DPDK_DRIVER = "vfio-pci"
# DPDK drives these cards through their kernel driver.
BIFURCATED_DRIVERS = ("mlx4_core", "mlx5_core")
BOUND_RECORD = KEPT_DIR / "bound-nics.json"

PCI_ADDRESS = r"[0-9a-f]{4,}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]"
_SCRIPTS = {
    "devices": "find /sys/class/net -mindepth 1 -maxdepth 1 -type l -printf '%f %l\\n'",
    "pci": "grep -sH '' /sys/bus/pci/devices/*/class /sys/bus/pci/devices/*/numa_node || true",
    "pci_links": "find /sys/bus/pci/devices/*/driver /sys/bus/pci/devices/*/iommu_group -maxdepth 0 "
    "-printf '%p:%l\\n' 2>/dev/null || true",
    "speeds": "grep -sH '' /sys/class/net/*/speed /sys/class/net/*/carrier || true",
    "addresses": "ip -json address show 2>/dev/null || echo []",
    "routes": "for family in -4 -6; do ip $family route show table all 2>/dev/null || true; done",
    "ssh": "ss -Htnp state established 2>/dev/null | grep '\"sshd' || true",
    "bound": f"cat {BOUND_RECORD} 2>/dev/null || echo {{}}",
}


class Bound(Model):
    """What a card can no longer tell once DPDK has it."""

    name: str
    firmware: str
    driver: str | None = None


class Nic(Model):
    name: str | None  # None while no kernel driver has it
    pci: str | None = None
    driver: str | None = None
    node: int | None = None
    group_mates: tuple[str, ...] = ()  # the other devices of its IOMMU group, but for bridges
    needed_because: str | None = None
    bound: Bound | None = None
    speed_mbps: int | None = None  # of its link, while that is up
    carrier: bool | None = None  # None while the port is not raised

    @property
    def kernel_driver(self) -> str | None:
        return self.bound.driver if self.bound else self.driver

    @property
    def devargs(self) -> str | None:
        """Its name for DPDK. By default ice holds a frame back for microseconds, to write several at once."""
        return self.pci and self.pci + ",rx_low_latency=1" * (self.kernel_driver == "ice")


def read_nics(host: Host) -> list[Nic]:
    return parse_nics(host.sections(_SCRIPTS, "list the network cards"))


def find(nics: list[Nic], given: str) -> Nic | None:
    """By PCI address, with or without its domain; by name; or by the name that it had before DPDK took it."""
    matches = [nic for nic in nics if given == nic.name or port_key(given) == nic.pci]
    return next(iter(matches or [nic for nic in nics if nic.bound and nic.bound.name == given]), None)


def parse_nics(found: dict[str, str]) -> list[Nic]:
    pci: dict[str, dict[str, str]] = {}
    for address, key, value in re.findall(rf"({PCI_ADDRESS})/(\w+):(.*)", f"{found['pci']}\n{found['pci_links']}"):
        pci.setdefault(address, {})[key] = value.rpartition("/")[2]
    # Only a PCI function's own interface: a USB adapter's path also passes through one.
    cards = {
        name: match[1] if (match := re.search(rf"({PCI_ADDRESS})(/virtio\d+)?/net/", path)) else None
        for name, path in (line.split(" ", 1) for line in found["devices"].splitlines())
    }
    unnamed = [address for address, keys in pci.items() if keys["class"].startswith("0x0200")]
    needs = _needs(json.loads(found["addresses"]), found["routes"], found["ssh"])
    bound, speeds = json.loads(found["bound"]), dict(re.findall(r"/([^/]+)/speed:([0-9]+)", found["speeds"]))
    carriers = dict(re.findall(r"/([^/]+)/carrier:([01])", found["speeds"]))

    def nic(name: str | None, address: str | None) -> Nic:
        keys = pci.get(address or "", {})
        # Binding takes every interface of the function.
        names = [other for other, card in cards.items() if other == name or (card and card == address)]
        return Nic(
            name=name,
            pci=address,
            driver=keys.get("driver"),
            node=node if (node := int(keys.get("numa_node", -1))) >= 0 else None,
            group_mates=tuple(
                other
                for other, its in pci.items()
                if other != address
                and its.get("iommu_group") == keys.get("iommu_group", "none")
                and not its["class"].startswith("0x0604")
            ),
            needed_because=next((needs[each] for each in names if each in needs), None),
            bound=bound.get(address),
            speed_mbps=speeds.get(name),
            carrier=carriers.get(name),
        )

    named = [nic(name, address) for name, address in sorted(cards.items()) if name != "lo"]
    return named + [nic(None, address) for address in sorted(unnamed) if address not in cards.values()]


def _needs(links: list[dict[str, Any]], routes: str, ssh: str) -> dict[str, str]:
    """A later reason replaces an earlier, weaker one."""
    needs: dict[str, str] = {}
    for link in links:
        if link.get("master", "ovs-system") != "ovs-system":
            needs[link["ifname"]] = f"is a member of {link['master']}"
        if link.get("link") and link.get("link") != link["ifname"] and not _is_pair(link, links):
            needs[link["link"]] = f"carries {link['ifname']}"
    addresses = [(link["ifname"], address) for link in links for address in link.get("addr_info", [])]
    for name, address in addresses:
        if address["scope"] == "global":
            needs[name] = f"has the address {address['local']}"
    for route in re.findall(r"^default .*(?:\n\s+nexthop .*)*", routes, re.MULTILINE):
        needs |= dict.fromkeys(re.findall(r"\bdev (\S+)", route), "carries the default route")
    ends = {re.sub(r"[][]|::ffff:|%.*|:\d+$", "", line.split()[2]) for line in ssh.splitlines()}
    return needs | {name: "carries an SSH connection" for name, address in addresses if address["local"] in ends}


def _is_pair(link: dict[str, Any], links: list[dict[str, Any]]) -> bool:
    """A veth names its peer as a VLAN names its parent, but the peer names it back."""
    return any(other["ifname"] == link["link"] and other.get("link") == link["ifname"] for other in links)
