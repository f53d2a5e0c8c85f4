"""A firewall and a NAT in one, on one core: the DPDK program, and the same rules in nftables."""

import json
import re

from perf import dpdk
from perf.rig import Rig, namespace, on, output
from vcpe import addresses
from vcpe.spec.functions import Stateful
from vcpe.vnfs import stateful

RULES, FLOWS = 1000, 10_000
(_OWN,) = addresses.routers(1)
_DENIALS = stateful.denials(RULES, _OWN)
_ROUTE = f"198.19.0.0/16 via {dpdk.NEXT_HOP}"


def our_pps(rig: Rig) -> float:
    statements = f"{stateful.config(Stateful(), _DENIALS, True, _OWN)}route {_ROUTE}\n"
    return dpdk.forwarded_pps(rig, statements, dpdk.stream_option(FLOWS))


def nftables_pps(rig: Rig) -> float:
    """The tester has the other core, and RPS hands each frame over. It leaves into a link that is down, for nothing."""
    with namespace(rig) as (_, outside), namespace(rig) as (pid, inside):
        for it in _OWN.interfaces:
            output(
                *outside, "ip", "link", "add", it.side, "type", "veth", "peer", it.side, "address", it.mac, "netns", pid
            )
            output(*inside, "ip", "link", "set", it.side, "up")
        output(*outside, "ip", "link", "set", "lan", "up")
        setup = [
            stateful.linux_setup(Stateful(), _DENIALS, True, _OWN),
            f"ip route add {_ROUTE}; ip neighbour add {dpdk.NEXT_HOP} lladdr 02:00:00:00:00:01 dev wan",
            f"mount -t sysfs none /sys; printf %x {1 << rig.cpus[1]} >/sys/class/net/lan/queues/rx-0/rps_cpus",
        ]
        output(*inside, "unshare", "--mount", "sh", "-ec", "\n".join(setup))
        port = f"--port=device=lan,address={dpdk.LAN},gateway=198.18.0.2"
        traffic = (dpdk.stream_option(FLOWS), f"--duration={rig.seconds}", "--drain=0.1", "--spin")
        result = json.loads(output(*outside, *on(rig.cpus[0]), rig.tester, port, *traffic))
        names, values = re.findall(r"(?m)^Ip: (.*)", output(*inside, "cat", "/proc/net/snmp"))
    forwarded = int(values.split()[names.split().index("ForwDatagrams")])
    offered = sum(result["streams"][0][count] for count in ("sent", "send_failures"))
    if forwarded > 0.95 * offered:
        raise SystemExit("nftables took nearly all that the tester could send, so its own rate is unknown.")
    return float(forwarded * 1e9 / result["duration_ns"])
