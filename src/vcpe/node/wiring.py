"""The cables between the tester and a node: two veth pairs in a local lab, and a server's own ports elsewhere."""

from vcpe.addresses import SIDES
from vcpe.host import namespaces, parts, ports
from vcpe.host.namespaces import LinkEnd
from vcpe.host.shell import Host
from vcpe.node.machine import Machine
from vcpe.node.tuning.knobs import move_irqs_script
from vcpe.spec.host_vars import Ports
from vcpe.spec.profiles import Knobs

NODE_NAMESPACE, TESTER_NAMESPACE = "vcpe-node", "vcpe-tester"
LOCAL_TESTER_PORTS = Ports(lan="lan0", wan="wan0")


def wire(host: Host, machine: Machine, knobs: Knobs, dry_run: bool) -> bool:
    """Returns whether anything was changed."""
    if not machine.local:
        names = [nic.name for nic in machine.cabled if nic.name]
        changed = not dry_run and ports.take_all(host, names, for_timing=machine.vars.is_tester)
        if knobs.irq_affinity and not dry_run and (plan := machine.plan_for(knobs)):
            host.output(move_irqs_script(plan, machine.facts), "move the ports' interrupts")
        return changed
    far = LOCAL_TESTER_PORTS.by_side()
    links = [
        (LinkEnd(namespace=NODE_NAMESPACE, name=it), LinkEnd(namespace=TESTER_NAMESPACE, name=far[it])) for it in SIDES
    ]
    both = (NODE_NAMESPACE, TESTER_NAMESPACE)
    return parts.ensure(host, "wiring", links, lambda: namespaces.create_all(host, "wiring", both, links), dry_run)
