"""The clock rates that a capture's session descriptions give their payload types (RFC 8866)."""

import contextlib
import ipaddress
import re

MARK = b"a=rtpmap:"
_ADDRESS = re.compile(rb"(?m)^c=IN IP[46] ([0-9A-Fa-f:.]+)")
_PORT = re.compile(rb"\w+ (\d{1,5})")
_RATE = re.compile(rb"(?m)^a=rtpmap:(\d{1,3}) [^/\s]+/([1-9]\d{0,8})")


class Clocks:
    def __init__(self) -> None:
        # By payload type and what is known of its receiver: the address and the port, the port, or nothing.
        self._rates_hz: dict[tuple[int, bytes | None, int | None], set[int]] = {}

    def read(self, text: bytes) -> None:
        session, *media = text.split(b"\nm=")
        for part in media:
            port, address = _PORT.match(part), _ADDRESS.search(part) or _ADDRESS.search(session)
            packed = None
            with contextlib.suppress(ValueError):
                packed = ipaddress.ip_address(address[1].decode()).packed if address else None
            number = int(port[1]) if port else None
            for kind, rate_hz in _RATE.findall(part):
                self._rates_hz[int(kind), packed, number] = {int(rate_hz)}
                for key in ((int(kind), None, number), (int(kind), None, None)):
                    self._rates_hz.setdefault(key, set()).add(int(rate_hz))

    def of(self, kind: int, ends: tuple[bytes, int, bytes, int]) -> int | None:
        """Its receiver's, or else its sender's. Behind NAT an address differs from the one that was announced."""
        source, source_port, destination, port = ends
        places = (destination, port), (source, source_port), (None, port), (None, source_port)
        found = (self._rates_hz.get((kind, address, number), ()) for address, number in places)
        return next((rate_hz for rates in found if len(rates) == 1 for rate_hz in rates), None)

    def of_any(self, kind: int) -> int | None:
        """Where all descriptions agree. The stream may be of another call, so its own timing counts for more."""
        rates = self._rates_hz.get((kind, None, None), ())
        return next(iter(rates)) if len(rates) == 1 else None
