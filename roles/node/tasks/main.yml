---
# Deploys node_block on node_host, or else each node's own chain. Then audits it, and proves that frames pass.

# Its pollers may share this machine, and its networks a cable.
- name: Remove the chain of another node of the cloud
  ansible.builtin.include_tasks: openstack_remove.yml
  when: inventory_hostname not in __node_hosts and inventory_hostname in __node_cloud_hosts

- name: Activate the profile and the chain
  ansible.builtin.include_tasks: "{{ lab_host.runtime_tasks }}"
  when: inventory_hostname in __node_hosts

- name: Wait until frames pass through the servers
  ansible.builtin.include_role:
    name: vcpe.lab.tester
    tasks_from: await
  loop: "{{ __node_hosts | select('in', __node_cloud_hosts) }}"
  loop_control:
    loop_var: tester_node
  when: not ansible_check_mode

- name: Audit the node and the tester
  ansible.builtin.import_role:
    name: vcpe.lab.audit
  vars:
    audit_profile: "{{ __node_profile }}"
    audit_run_folder: "{{ node_run_folder | default(none) }}"
    audit_block_id: "{{ node_block.id | default('') }}"
  when: not ansible_check_mode and (inventory_hostname in __node_hosts or __node_vars.is_tester)

- name: Prove that frames pass both ways
  ansible.builtin.include_role:
    name: vcpe.lab.tester
  loop: "{{ __node_hosts }}"
  loop_control:
    loop_var: tester_node
  when: not ansible_check_mode and lab_host.hosts | selectattr('is_tester') | length > 0
