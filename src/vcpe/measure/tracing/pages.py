"""Decoding the pages of the kernel's ring buffer, whose layout Documentation/trace/ring-buffer-design.rst gives."""

import re
import struct
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

_PADDING, _TIME_EXTEND, _TIME_STAMP = 29, 30, 31
_DELTA_BITS = 27
_PAGE_HEADER, _LENGTH = struct.Struct("<QQ"), (1 << 30) - 1
_WORD = struct.Struct("<I")
_FIELD = re.compile(r"field:(.*?) (\w+)(\[\w*])?;\s*offset:(\d+);\s*size:(\d+);")
_READ = {
    "common_pid",
    "comm",
    "pid",
    "irq",
    "name",
    "dev_name",
    "vec",
    "target_cpu",
    "runtime",
    "hrtimer",
    "expires",
} | {f"{side}_{field}" for side in ("prev", "next") for field in ("comm", "pid", "state")}


class Event(NamedTuple):
    ns: int
    cpu: int
    name: str
    fields: dict[str, Any]


class _Field(NamedTuple):
    name: str
    offset: int
    size: int
    is_text: bool
    is_pointer: bool  # to its text, by an offset and a length

    def read(self, body: bytes) -> int | str:
        raw = body[self.offset : self.offset + self.size]
        if self.is_pointer:
            offset, length = struct.unpack("<HH", raw)
            raw = body[offset : offset + length]
        return raw.partition(b"\0")[0].decode(errors="replace") if self.is_text else int.from_bytes(raw, "little")


class Decoder:
    def __init__(self, formats: Iterable[str]) -> None:
        self._kinds = {
            int(re.findall(r"ID: (\d+)", text)[0]): (
                re.findall(r"name: (\w+)", text)[0],
                [
                    _Field(name, int(offset), int(size), "char" in kind, "__data_loc" in kind)
                    for kind, name, _, offset, size in _FIELD.findall(text)
                    if name in _READ
                ],
            )
            for text in formats
        }

    def events(self, cpu: int, pages: bytes) -> Iterator[Event]:
        """Each page is cut to its length."""
        for ns, body in _entries(pages):
            if kind := self._kinds.get(int.from_bytes(body[:2], "little")):
                yield Event(ns, cpu, kind[0], {field.name: field.read(body) for field in kind[1]})


def _entries(pages: bytes) -> Iterator[tuple[int, bytes]]:
    end = 0
    while end < len(pages):
        ns, length = _PAGE_HEADER.unpack_from(pages, end)
        at = end + _PAGE_HEADER.size
        end = at + (length & _LENGTH)
        while at < end:
            delta, kind = divmod(_WORD.unpack_from(pages, at)[0], 32)
            if 0 < kind < _PADDING:
                ns, at = ns + delta, at + 4 + 4 * kind
                yield ns, pages[at - 4 * kind : at]
                continue
            if (kind, delta) == (_PADDING, 0):
                break
            (word,) = _WORD.unpack_from(pages, at + 4)
            if kind in (_TIME_EXTEND, _TIME_STAMP):
                ns, at = ns * (kind == _TIME_EXTEND) + (word << _DELTA_BITS) + delta, at + 8
                continue
            # A long event, or one that a filter discarded.
            ns, at = ns + delta, at + 4 + word
            if kind != _PADDING:
                yield ns, pages[at - word + 4 : at]
