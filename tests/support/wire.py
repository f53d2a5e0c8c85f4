"""A throwaway namespace with veth pairs, for trying one program alone."""

import contextlib
import ctypes
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.lab import background, succeed, wait_for

CLONE_NEWNET = 0x40000000
ETH_P_ALL = 3


class Namespace:
    def __init__(self, pid):
        self.path = Path(f"/proc/{pid}/ns/net")
        self.enter = ("nsenter", f"--net={self.path}")

    def sh(self, script):
        return succeed(*self.enter, "sh", "-ec", script)

    def packet_socket(self, device):
        def inside():
            with self.path.open() as handle:
                assert ctypes.CDLL(None).setns(handle.fileno(), CLONE_NEWNET) == 0
            made = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
            made.bind((device, ETH_P_ALL))
            return made

        with ThreadPoolExecutor(1) as thread:  # so that only that thread changes its namespace
            return thread.submit(inside).result()


@contextlib.contextmanager
def namespace():
    with background("unshare", "--net", "sleep", 600) as holder:
        made = Namespace(holder.pid)
        wait_for(lambda: made.path.readlink() != Path("/proc/self/ns/net").readlink())
        made.sh("sysctl -qew net.ipv6.conf.default.disable_ipv6=1")
        yield made


def build(source, folder, *options):
    succeed("meson", "setup", folder, source, *options)
    succeed("meson", "compile", "-C", folder)
    return next(path for path in folder.glob("vcpe-*") if path.is_file())
