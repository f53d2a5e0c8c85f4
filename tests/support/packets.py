"""IP packets of either version, built by dpkt."""

from ipaddress import ip_address

from dpkt.icmp import ICMP
from dpkt.icmp6 import ICMP6
from dpkt.ip import IP
from dpkt.ip6 import IP6
from dpkt.tcp import TCP
from dpkt.udp import UDP

PROTOCOLS = {UDP: 17, TCP: 6, ICMP: 1, ICMP6: 58}


def packet(source, destination, payload, ttl=64, protocol=None, **fields):
    ends = {"src": ip_address(source).packed, "dst": ip_address(destination).packed}
    protocol = protocol or PROTOCOLS[type(payload)]
    if len(ends["src"]) == 4:
        return bytes(IP(**ends, p=protocol, ttl=ttl, data=payload, **fields))
    return bytes(IP6(**ends, p=protocol, nxt=protocol, hlim=ttl, plen=len(payload), data=payload, **fields))


def parsed(data):
    return (IP if data[0] >> 4 == 4 else IP6)(data)


def ether_type(data):
    return b"\x86\xdd" if data[0] >> 4 == 6 else b"\x08\x00"


def udp(source_port, destination_port, data=b"payload"):
    return UDP(sport=source_port, dport=destination_port, ulen=8 + len(data), data=data)


def echo(version, identifier, reply=False):
    kind, types = (ICMP, (8, 0)) if version == 4 else (ICMP6, (128, 129))
    return kind(type=types[reply], data=identifier.to_bytes(2, "big") + b"\0\1odd")


def unreachable(offender, quoted_bytes=None):
    """The message that says that its port is closed."""
    body = bytes(4) + offender[:quoted_bytes]
    return ICMP(type=3, code=3, data=body) if offender[0] >> 4 == 4 else ICMP6(type=1, code=4, data=body)
