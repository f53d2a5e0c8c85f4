"""For ansible-doc, which reads only modules. The action of this name does the work."""

DOCUMENTATION = """
module: plan_tuning
short_description: Work out what a profile asks of a server, and change nothing
description: It fails where the role vcpe.lab.tuning would refuse. Each option is that role's variable of the same name.
author: The vcpe authors
requirements: [the Python package vcpe on the control machine]
options:
  profile: {type: raw, required: true, description: "A shipped profile's name, or a mapping with a base and knobs."}
  ports: {type: list, elements: str, default: [], description: "The data ports, by name or PCI address."}
  cpus: {type: dict, description: Overrides of the CPU plan.}
  nic_node: {type: int, description: The NUMA node to plan on.}
  realtime_vcpus: {type: bool, default: false, description: Guests will poll at real-time priority.}
"""
EXAMPLES = """
- name: Find the mask for Open vSwitch, in planned.cpus.pmd_cpu_mask
  vcpe.lab.plan_tuning: {profile: tuned, ports: [ens1f0, ens1f1]}
  register: planned
"""
RETURN = """
plan: {type: dict, returned: success, description: "C(boot), C(reboot), C(tuned), C(tuned_script) and C(dpdk_cards)."}
cpus: {type: dict, returned: success, description: "The CPU plan, as C(vcpe cpu-plan --json) gives it, if one fits."}
switch: {type: dict, returned: success, description: "Open vSwitch's C(other_config), and a card's C(port_options)."}
"""
