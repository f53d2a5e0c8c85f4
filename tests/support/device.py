"""One network function alone, as the product configures it. Linux plays its two gateways, in a second namespace."""

import contextlib
import os
import select
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_address, ip_interface

from dpkt.arp import ARP

from support import wire
from support.lab import background, wait_for
from support.packets import echo, ether_type, packet, parsed
from vcpe import addresses
from vcpe.vnfs.table import VNFS

EAL = ("--lcores=0@0", "--no-huge", "--legacy-mem", "--no-shconf", "--no-pci", "--no-telemetry")
GATEWAYS = {"lan": {4: "198.18.1.1", 6: "2001:2:0:1::1"}, "wan": {4: "198.18.2.2", 6: "2001:2:0:2::2"}}
OWN = {"lan": {4: "198.18.1.2", 6: "2001:2:0:1::2"}, "wan": {4: "198.18.2.1", 6: "2001:2:0:2::1"}}
OTHER = {"lan": "wan", "wan": "lan"}
DENIED_PORT = 137
_GATEWAY_MAC = b"\2\0\0\0\0\1"
_PACKET_OUTGOING = 4
_NO_MULTICAST_REPORTS = (
    "nft 'table ip6 t { chain c { type filter hook output priority 0; ip6 daddr ff02::16 drop; }; }'"
)


def host(side, version=4, number=1):
    """One that lies beyond that side's gateway."""
    segment = {"lan": 0, "wan": 3}[side]
    return f"198.18.{segment}.{number}" if version == 4 else str(ip_address(f"2001:2:0:{segment}::{number}"))


class Device:
    def __init__(self, outside, own, sockets, read_counters):
        self.outside, self._sockets, self._read_counters = outside, sockets, read_counters
        self._macs = {it.side: bytes.fromhex(it.mac.replace(":", "")) for it in own.interfaces}

    def _send(self, side, kind, data):
        self._sockets[side].send(self._macs[side] + _GATEWAY_MAC + kind + data)

    def send(self, side, data):
        self._send(side, ether_type(data), data)

    def waiting(self, side):
        """The IPv4 packets that have left by that side. It needs no answer from the device."""
        while select.select([self._sockets[side]], [], [], 0)[0]:
            frame, (_, kind, direction, *_) = self._sockets[side].recvfrom(2000)
            if direction != _PACKET_OUTGOING and kind == 0x0800:
                yield frame[14:]

    def _until_arp_reply(self, side):
        """The device works in order, so its reply follows whatever it had to send on that side."""
        ends = {"spa": ip_address(GATEWAYS[side][4]).packed, "tpa": ip_address(OWN[side][4]).packed}
        self._send(side, b"\x08\x06", bytes(ARP(sha=_GATEWAY_MAC, **ends)))
        while True:
            frame, (_, kind, direction, *_) = self._sockets[side].recvfrom(2000)
            if direction == _PACKET_OUTGOING or frame[0] & 1:
                continue
            if kind == 0x0806 and ARP(frame[14:]).op == 2:
                return
            if kind == 0x0800 or (kind == 0x86DD and parsed(frame[14:]).hlim != 255):
                yield frame[14:]

    def exchange(self, side, data):
        """The packets that come back on that side, and those that leave by the other."""
        self.send(side, data)
        return list(self._until_arp_reply(side)), list(self._until_arp_reply(OTHER[side]))

    def cross(self, side, data):
        """The packet as it leaves by the other side, or None."""
        back, across = self.exchange(side, data)
        assert (back, len(across) <= 1) == ([], True)
        return across[0] if across else None

    def flood(self, side, packets):
        """What leaves by the other side, until nothing has for a fifth of a second."""
        for data in packets:
            self.send(side, data)
        out = []
        while time.sleep(0.2) or (more := list(self._until_arp_reply(OTHER[side]))):
            out += more
        return out

    def drops(self):
        return {reason: count for reason, count in self._read_counters()["drops"].items() if count}

    def learn_gateways(self, versions):
        for side in OWN:
            for version in versions:
                ping = packet(GATEWAYS[side][version], OWN[side][version], echo(version, 1))
                wait_for(lambda side=side, ping=ping: self.exchange(side, ping)[0], 10)
        for side in OWN:
            list(self._until_arp_reply(side))


@contextlib.contextmanager
def _dpdk(space, program, vnf, function, own, folder):
    """Yields a way to read its counters."""
    (folder / "conf").write_text(vnf.config(function, own))
    counters = folder / "counters"
    counters.unlink(missing_ok=True)
    ports = [f"--vdev=net_af_packet_{side},iface={side}" for side in OWN]
    command = [*space.enter, program, *EAL, "-m", vnf.dpdk_mb(function, own), *ports]
    files = [f"--config={folder}/conf", f"--counters={counters}", "--idle=nap"]
    with background(*command, "--", *files, env=os.environ | {"RUNTIME_DIRECTORY": str(folder)}) as process:

        def written():
            assert process.poll() is None, process.stderr.read()
            return counters.exists()

        def read():
            counters.unlink()
            process.send_signal(signal.SIGUSR1)
            wait_for(written, 10)
            return counters.read_text()

        wait_for(written, 30)
        yield read


@contextlib.contextmanager
def running_device(implementation, function, program, folder, meanwhile=None):
    """`meanwhile` is called with the device again and again, while Linux runs the function's script."""
    vnf, versions = VNFS[function.kind], (4,) if function.kind == "nat" else (4, 6)
    own = addresses.routers(3, ipv6=6 in versions)[1]
    with wire.namespace() as space, wire.namespace() as outside, contextlib.ExitStack() as stack:
        outside.sh(_NO_MULTICAST_REPORTS)
        for it in own.interfaces:
            peer = f"name {it.side} address {_GATEWAY_MAC.hex(':')} netns {outside.path.parts[2]}"
            space.sh(f"ip link add {it.side} address {it.mac} up type veth peer {peer}")
            outside.sh(f"ethtool -K {it.side} tx off; ip link set {it.side} up")
            outside.sh(f"ip address add {GATEWAYS[it.side][4]}/24 dev {it.side}")
            if it.address6:
                outside.sh(f"sysctl -w net.ipv6.conf.{it.side}.addr_gen_mode=1 net.ipv6.conf.{it.side}.disable_ipv6=0")
                outside.sh(f"ip address add {GATEWAYS[it.side][6]}/64 dev {it.side} nodad")
            assert str(ip_interface(it.address).ip) == OWN[it.side][4]
        if own.has_ipv6:
            outside.sh("ip link set lo up; ip -6 route add blackhole default")  # or it would answer with errors
        sockets = {side: stack.enter_context(outside.packet_socket(side)) for side in OWN}
        for made in sockets.values():
            made.settimeout(10)
        device = Device(outside, own, sockets, lambda: vnf.parse_counters[implementation](read()))
        if implementation == "dpdk":
            read = stack.enter_context(_dpdk(space, program, vnf, function, own, folder))
        else:
            (folder / "setup").write_text(vnf.script(function, own) + "\n")
            with ThreadPoolExecutor(1) as thread:
                setup = thread.submit(space.sh, f"sh -e {folder}/setup")
                while meanwhile and not setup.done():
                    meanwhile(device)
                setup.result()
            read = lambda: space.sh(vnf.linux_counters)  # noqa: E731
        device.learn_gateways(versions)
        yield device
