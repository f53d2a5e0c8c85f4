"""A relay in the local lab's path, which plants delay and faults."""

import contextlib
import os

from support import ROOT
from support.lab import background, succeed

IN_TESTER = ("ip", "netns", "exec", "vcpe-tester")


@contextlib.contextmanager
def cut_cable(compile_c, folder):
    """Cuts the LAN cable open: tester, near – far, relay, lan0 – the node. Gives its inventory, and the relay."""
    program = compile_c("relay", ROOT / "tests/lab/relay.c")
    inventory = folder / "hosts.yml"
    local = (ROOT / "inventories/local/hosts.yml").read_text()
    inventory.write_text(local + "      lab_tester_ports: {lan: near, wan: wan0}\n")
    succeed(*IN_TESTER, "sh", "-ec", "ip link add near up type veth peer far; ip link set far up")

    def relay(delay_us, faults=0, seconds=120):
        cpu = min(os.sched_getaffinity(0))
        return background(*IN_TESTER, "taskset", "-c", cpu, program, "far", "lan0", delay_us, faults, seconds)

    try:
        yield inventory, relay
    finally:
        succeed(*IN_TESTER, "ip", "link", "delete", "near")
