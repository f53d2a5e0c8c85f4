"""The packets of a pcap or pcapng file.

dpkt's own readers give times as floats, which lose nanoseconds, and know only a pcapng's first interface.
"""

import gzip
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path
from typing import NamedTuple

from vcpe.errors import InputError

_PCAP_TICKS_PER_S = {0xA1B2C3D4: 10**6, 0xA1B23C4D: 10**9}
_SECTION, _BYTE_ORDER = b"\n\r\r\n", 0x1A2B3C4D
_INTERFACE, _SIMPLE_PACKET, _PACKET = 1, 3, 6
_RESOLUTION, _OFFSET = 9, 14
_RECORD_BYTES_MAX = 16 * 2**20


class Packet(NamedTuple):
    time_ns: int
    link_type: int
    data: bytes


@dataclass(frozen=True)
class _Interface:
    link_type: int
    ticks_per_s: int
    offset_s: int = 0

    def packet(self, ticks: int, data: bytes) -> Packet:
        time_ns = ticks * 10**9 // self.ticks_per_s + self.offset_s * 10**9
        if abs(time_ns) >= 2**63:
            raise _Unreadable("is damaged")
        return Packet(time_ns, self.link_type, data)


class _Unreadable(Exception):
    """Its text completes "The file ..."."""


class Capture:
    """Iterating gives what can be read. Afterwards, `warnings` tells of the rest."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.count = 0
        self.warnings: list[str] = []

    def __iter__(self) -> Iterator[Packet]:
        try:
            with self.path.open("rb") as raw:
                file = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
                for packet in self._packets(file):
                    self.count += 1
                    yield packet
        except (_Unreadable, EOFError, struct.error, gzip.BadGzipFile, zlib.error) as error:
            fault = error if isinstance(error, _Unreadable) else "is cut short or damaged"
            self.warnings.append(f"The file {fault} after packet {self.count:,}. The rest is left out.")
        except OSError as error:
            raise InputError(f"{self.path}: cannot be read: {error.strerror}. Give a pcap or pcapng file.") from None

    def _packets(self, file: BufferedIOBase) -> Iterator[Packet]:
        magic = file.read(4)
        if magic == _SECTION:
            return _pcapng(file)
        for order in "<>":
            if len(magic) == 4 and (ticks_per_s := _PCAP_TICKS_PER_S.get(struct.unpack(f"{order}I", magic)[0])):
                return _pcap(file, order, ticks_per_s)
        cause = "is no pcap or pcapng file" if magic else "is empty"
        raise InputError(f"{self.path}: {cause}. Capture with tcpdump -w, or convert it with editcap -F pcapng.")


def _read(file: BufferedIOBase, size: int) -> bytes:
    if not 0 <= size <= _RECORD_BYTES_MAX:
        raise _Unreadable("is damaged")
    if len(data := file.read(size)) < size:
        raise _Unreadable("is cut short")
    return data


def _pcap(file: BufferedIOBase, order: str, ticks_per_s: int) -> Iterator[Packet]:
    # The upper bits tell of the FCS.
    interface = _Interface(struct.unpack(f"{order}16xI", _read(file, 20))[0] & 0xFFFF, ticks_per_s)
    record = struct.Struct(f"{order}III4x")
    while head := file.read(record.size):
        seconds, ticks, size = record.unpack(head)
        yield interface.packet(seconds * ticks_per_s + ticks, _read(file, size))


def _pcapng(file: BufferedIOBase) -> Iterator[Packet]:
    interfaces: list[_Interface] = []
    order, kind = "<", _SECTION
    while kind:
        # A section's header gives the byte order only after its own length.
        head = _read(file, 8)
        if kind == _SECTION:
            order, interfaces = "<" if head[4:] == struct.pack("<I", _BYTE_ORDER) else ">", []
        number, size = struct.unpack(f"{order}II", kind + head[:4])
        block = head[4:] + _read(file, size - 12)
        if block[-4:] != head[:4]:
            raise _Unreadable("is damaged")
        if number == _INTERFACE:
            interfaces.append(_interface(block[:-4], order))
        elif number == _PACKET:
            index, high, low, length = struct.unpack_from(f"{order}IIII", block)
            if index >= len(interfaces) or 20 + length > len(block):
                raise _Unreadable("is damaged")
            yield interfaces[index].packet(high << 32 | low, block[20 : 20 + length])
        elif number == _SIMPLE_PACKET:
            raise _Unreadable("has packets without a time")
        kind = file.read(4)


def _interface(body: bytes, order: str) -> _Interface:
    options, at = {}, 8
    while at < len(body):
        code, length = struct.unpack_from(f"{order}HH", body, at)
        options[code] = body[at + 4 : at + 4 + length]
        at += 4 + (length + 3) // 4 * 4
    (resolution,) = struct.unpack("B", options.get(_RESOLUTION, b"\x06"))
    return _Interface(
        link_type=struct.unpack_from(f"{order}H", body)[0],
        ticks_per_s=2 ** (resolution & 0x7F) if resolution & 0x80 else 10**resolution,
        offset_s=struct.unpack(f"{order}q", options.get(_OFFSET, bytes(8)))[0],
    )
