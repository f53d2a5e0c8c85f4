"""Runs on the tester's host, and prints the least and the most by which the tracer's clock may be ahead of ours."""

import contextlib
import socket
import sys
import time

address, port, token = sys.argv[1:]
family, *_, tracer = socket.getaddrinfo(address, port, socket.AF_INET6 if ":" in address else socket.AF_INET)[0]
bounds: list[tuple[int, int]] = []
deadline = time.monotonic() + 10
with socket.socket(family, socket.SOCK_DGRAM) as link:
    link.settimeout(1)
    while len(bounds) < 32 and time.monotonic() < deadline:
        link.sendto(b"%s %d" % (token.encode(), time.time_ns()), tracer)
        with contextlib.suppress(TimeoutError):
            answer, now_ns = link.recv(128).split(), time.time_ns()
            if answer[:1] == [token.encode()]:
                bounds.append((int(answer[2]) - now_ns, int(answer[2]) - int(answer[1])))
if bounds:
    print(*sorted([max(least for least, _ in bounds), min(most for _, most in bounds)]))
