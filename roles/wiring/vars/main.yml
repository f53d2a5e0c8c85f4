---
__wiring_node_namespace: vcpe-node
__wiring_node_ports: {lan: lan, wan: wan}
__wiring_tester_namespace: vcpe-tester
__wiring_tester_ports: {lan: lan0, wan: wan0}

__wiring_plan:
  names: ["{{ __wiring_node_namespace }}", "{{ __wiring_tester_namespace }}"]
  links:
    - - {namespace: "{{ __wiring_node_namespace }}", name: "{{ __wiring_node_ports.lan }}"}
      - {namespace: "{{ __wiring_tester_namespace }}", name: "{{ __wiring_tester_ports.lan }}"}
    - - {namespace: "{{ __wiring_node_namespace }}", name: "{{ __wiring_node_ports.wan }}"}
      - {namespace: "{{ __wiring_tester_namespace }}", name: "{{ __wiring_tester_ports.wan }}"}
