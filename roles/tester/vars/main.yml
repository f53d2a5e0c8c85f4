---
__tester_host: "{{ groups.tester[0] }}"
__tester_ports: "{{ hostvars[tester_node].lab_host.machine.vars.tester_ports or wiring_local.tester.ports }}"
__tester_namespace: "{{ wiring_local.tester.namespace | default(none) }}"
__tester_setup: "{{ lab_host.machine | vcpe.lab.tester_setup(lab_programs.tester, __tester_namespace, __tester_ports) }}"
