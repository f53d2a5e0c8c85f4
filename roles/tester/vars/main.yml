---
__tester_placement: "{{ preflight_result.facts | vcpe.lab.placement }}"
__tester_node: "{{ groups.compute[0] }}"
__tester_host: "{{ groups.tester[0] }}"
__tester_setup:
  program: "{{ lab_programs.tester }}"
  namespace: "{{ lab_wiring.tester.namespace }}"
  ports: "{{ tester_ports }}"
  cpu: "{{ __tester_placement.tester }}"
  spins: "{{ __tester_placement.tester_spins }}"
