"""Seeded traffic for a firewall or a NAT. Each conversation yields a side and a packet, and is told what came out."""

import random
from ipaddress import ip_address

from dpkt.tcp import TCP, TH_ACK, TH_FIN, TH_RST, TH_SYN

from support.device import DENIED_PORT, OTHER, OWN, host
from support.packets import echo, packet, parsed, udp, unreachable


def _answer(data, payload, **fields):
    return packet(parsed(data).dst, parsed(data).src, payload, **fields)


def _error_about(chance, data):
    header_bytes = 4 * (data[0] & 15) if data[0] >> 4 == 4 else 40
    return _answer(data, unreachable(data, chance.choice([header_bytes + 8, None])))


def _datagrams(chance, inside, far, port):
    far_port = chance.choice([53, 5004, 5004, DENIED_PORT])
    fields = {} if ":" in inside else chance.choice([{}, {}, {"hl": 6, "opts": bytes(4)}])
    for _ in range(chance.randint(1, 3)):
        out = yield "lan", packet(inside, far, udp(port, far_port, chance.randbytes(chance.randrange(99))), **fields)
        if out is None:
            continue
        public_port = parsed(out).data.sport
        back = yield "wan", _answer(out, udp(far_port, public_port, chance.randbytes(chance.randrange(99))))
        yield chance.choice(
            [
                ("wan", _answer(out, udp(far_port + 1, public_port))),
                ("wan", packet(far, inside, udp(far_port, port))),
                ("wan", _error_about(chance, out)),
                ("lan", _error_about(chance, back)),
            ]
        )


def _connection(chance, inside, far, port):
    far_port, numbers = chance.choice([80, 443, DENIED_PORT]), {"lan": 1000, "wan": 5000}

    def segment(side, flags, ports, data=b""):
        made = TCP(sport=ports[0], dport=ports[1], flags=flags, seq=numbers[side], data=data)
        made.ack = numbers[OTHER[side]] if flags & TH_ACK else 0
        numbers[side] += len(data) + bool(flags & (TH_SYN | TH_FIN))
        return made

    def step(side, flags, data=b""):
        if side == "lan":
            return side, packet(inside, far, segment(side, flags, (port, far_port), data))
        return side, _answer(out, segment(side, flags, (far_port, parsed(out).data.sport), data))

    out = yield step("lan", TH_SYN)
    if chance.random() < 0.3:
        yield step("lan", TH_ACK)
    if chance.random() < 0.3:
        yield "wan", _error_about(chance, out)
    yield step("wan", TH_SYN | TH_ACK)
    yield step("lan", TH_ACK)
    for _ in range(chance.randrange(4)):
        yield step(chance.choice(list(OTHER)), TH_ACK, chance.randbytes(chance.randrange(1, 99)))
    yield step(chance.choice(list(OTHER)), chance.choice([0, TH_SYN | TH_RST, TH_RST | TH_FIN]))
    first = chance.choice(list(OTHER))
    if chance.random() < 0.3:
        yield step(first, TH_RST | TH_ACK)
        return
    yield step(first, TH_FIN | TH_ACK)
    yield step(OTHER[first], TH_FIN | TH_ACK)
    yield step(first, TH_ACK)


def _ping(chance, inside, far, port):
    version = ip_address(inside).version
    out = yield "lan", packet(inside, far, echo(version, port))
    public_id = parsed(out).data.data.id
    yield "wan", _answer(out, echo(version, public_id, reply=True))
    yield "wan", _error_about(chance, out)
    yield "lan", packet(inside, far, echo(version, port, reply=True))


def _stray(chance, inside, far, _):
    """On ports that no flow has."""
    version, side, ports = ip_address(inside).version, chance.choice(list(OTHER)), chance.sample(range(200, 999), 2)
    ends = (inside, far) if side == "lan" else (far, chance.choice([inside, OWN["wan"][version]]))
    too_long = udp(*ports)
    too_long.ulen += 1
    strays = [
        packet(*ends, udp(*ports)),
        packet(*ends, too_long),
        packet(*ends, b"short", protocol=chance.choice([6, 17])),
        packet(*ends, TCP(sport=ports[0], dport=ports[1], flags=chance.randrange(64))),
        packet(*ends, bytes(20), protocol=chance.choice([47, 50, 132])),
        # IPv6's fragment header. DPDK's AF_PACKET driver has Linux keep IPv4's fragments.
        packet(*ends, b"\x11\0\0\1" + bytes(20), protocol=44),
    ]
    if side == "lan" or ends[1] == inside:
        strays += [packet(*ends, unreachable(packet(*ends[::-1], udp(*ports))))]
        strays += [packet(*ends, echo(version, ports[0], reply=chance.random() < 0.5))]
    yield side, chance.choice(strays)


def play(device, seed, count, versions):
    """Each packet's side, the packet, and what came out. Hosts share few ports, so a NAT has to change some."""
    chance, waiting, played = random.Random(seed), [], []
    places = [
        (it, far, port) for it in range(1, 9) for far in range(1, 4) for port in range(40_000, 40_001 + count // 12)
    ]
    for inside, far, port in chance.sample(places, count):
        version, kind = chance.choice(versions), chance.choice([_datagrams, _connection, _ping, _stray, _stray])
        talk = kind(random.Random(chance.random()), host("lan", version, inside), host("wan", version, far), port)
        waiting.append((talk, next(talk)))
    while waiting:
        talk, (side, data) = waiting.pop(chance.randrange(len(waiting)))
        played.append((side, data, out := device.cross(side, data)))
        try:
            waiting.append((talk, talk.send(out)))
        except StopIteration:
            continue
    return played
