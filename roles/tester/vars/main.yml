---
__tester_host: "{{ groups.tester[0] }}"
__tester_setup: "{{ lab_host.machine | vcpe.lab.tester_setup(lab_programs.tester, hostvars[tester_node].lab_host.machine.vars.tester_ports) }}"
__tester_seen: "{{ hostvars[__tester_host].__tester_measured }}"
# Nothing came back, and the tester still runs.
__tester_pauses: "{{ __tester_seen.pause is defined }}"
