---
__wan_ports: "{{ lab_host.machine.vars.tester_ports or wiring_local.tester.ports }}"
__wan_tester: "{{ lab_host.machine | vcpe.lab.tester_setup(lab_programs.tester, wiring_local.tester.namespace, __wan_ports) }}"
__wan_has_vcpe: "{{ wan_block.topology.routers > 0 }}"
