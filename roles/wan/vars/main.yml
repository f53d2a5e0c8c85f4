---
__wan_tester: "{{ lab_host.machine | vcpe.lab.tester_setup(lab_programs.tester, lab_host.machine.vars.tester_ports) }}"
__wan_has_vcpe: "{{ wan_block.topology.chains | length > 0 }}"
