---
__tester_host: "{{ groups.tester[0] }}"
__tester_setup: "{{ lab_host.machine | vcpe.lab.tester_setup(lab_programs.tester, hostvars[tester_node].lab_host.machine.vars.tester_ports) }}"
