---
- name: Borrow hugepages
  vcpe.lab.hugepages:
    megabytes: "{{ __node_profile | vcpe.lab.hugepage_megabytes(__node_topology) }}"
    numa_node: "{{ __node_placement.numa_node }}"
  register: __node_hugepages

- name: Plan the node's layout
  ansible.builtin.set_fact:
    node_layout: "{{ __node_description | vcpe.lab.node_layout(__node_profile, __node_topology) }}"
  vars:
    __node_description:
      facts: "{{ preflight_result.facts }}"
      namespace: "{{ lab_wiring.node.namespace }}"
      ports: "{{ lab_wiring.node.ports }}"
      router_program: "{{ lab_programs.router }}"
      no_hugepages_because: "{{ __node_hugepages.refusal }}"

- name: Run the switch
  ansible.builtin.import_role:
    name: vcpe.lab.vswitch
  vars:
    vswitch_plan: "{{ node_layout.switch }}"

- name: Run the routers
  ansible.builtin.import_role:
    name: vcpe.lab.routers
  vars:
    routers_plan: "{{ node_layout.routers }}"
    routers_bridge: "{{ node_layout.bridge }}"

- name: Read each knob back
  vcpe.lab.audit:
    layout: "{{ node_layout }}"
    facts: "{{ preflight_result.facts }}"
    tester_cpu: "{{ __node_placement.tester if inventory_hostname in groups.tester else none }}"
    folder: "{{ node_run_folder | default(none) }}"
    block_id: "{{ node_block.id | default('') }}"
  register: node_audit
