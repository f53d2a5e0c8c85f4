---
wiring_node_namespace: vcpe-node
wiring_node_ports: {lan: lan, wan: wan}
wiring_tester_namespace: vcpe-tester
wiring_tester_ports: {lan: lan0, wan: wan0}

__wiring_plan:
  names: ["{{ wiring_node_namespace }}", "{{ wiring_tester_namespace }}"]
  links:
    - - {namespace: "{{ wiring_node_namespace }}", name: "{{ wiring_node_ports.lan }}"}
      - {namespace: "{{ wiring_tester_namespace }}", name: "{{ wiring_tester_ports.lan }}"}
    - - {namespace: "{{ wiring_node_namespace }}", name: "{{ wiring_node_ports.wan }}"}
      - {namespace: "{{ wiring_tester_namespace }}", name: "{{ wiring_tester_ports.wan }}"}
