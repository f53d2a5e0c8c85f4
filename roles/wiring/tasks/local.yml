---
- name: Clear the wiring unless it stands as planned
  vcpe.lab.part:
    name: wiring
    plan: "{{ __wiring_plan }}"
  register: __wiring_part

- name: Wire the lab
  when: __wiring_part.build
  block:
    - name: Create the namespaces and their cables
      vcpe.lab.namespaces:
        part: wiring
        names: "{{ __wiring_plan.names }}"
        links: "{{ __wiring_plan.links }}"

    - name: Note that the wiring stands
      vcpe.lab.part:
        name: wiring
        plan: "{{ __wiring_plan }}"
        built: true

- name: Remember the wiring
  ansible.builtin.set_fact:
    wiring_local:
      node: {namespace: "{{ __wiring_node_namespace }}", ports: "{{ __wiring_node_ports }}"}
      tester: {namespace: "{{ __wiring_tester_namespace }}", ports: "{{ __wiring_tester_ports }}"}
