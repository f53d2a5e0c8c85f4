---
- name: Fetch the router's image from the tester's host
  ansible.builtin.fetch:
    src: "{{ __node_servers.plan.image.built }}"
    dest: "{{ __node_servers.plan.image.file }}"
    flat: true
  delegate_to: "{{ groups.tester[0] }}"
  become: false
  when: __node_servers.stock.new_image is truthy and __node_servers.plan.image.built is truthy

- name: Give the cloud what the servers are made from
  delegate_to: localhost
  vars:
    ansible_become: false  # an inventory's variable would beat the keyword
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  environment: "{{ __node_servers.access.environment }}"
  module_defaults:
    group/openstack.cloud.openstack:
      cloud: "{{ __node_servers.access.entry }}"
      interface: "{{ __node_servers.interface }}"
  block:
    - name: Upload the image
      openstack.cloud.image:
        id: "{{ __node_servers.stock.image_id }}"
        name: "{{ __node_servers.stock.new_image }}"
        filename: "{{ __node_servers.plan.image.file }}"
        disk_format: "{{ __node_servers.plan.image.disk_format }}"
        visibility: private
        tags: ["{{ __node_servers.tag }}"]
        timeout: 1800
      register: __node_image
      retries: 2  # with the same id, so never twice
      when: __node_servers.stock.new_image is truthy

    - name: Create the flavors
      openstack.cloud.compute_flavor:
        id: "{{ flavor.id }}"
        name: "{{ flavor.name }}"
        description: "{{ __node_servers.mark }}"
        vcpus: "{{ flavor.size.vcpus }}"
        ram: "{{ flavor.size.ram_mb }}"
        disk: "{{ flavor.size.disk_gb }}"
        extra_specs: "{{ flavor.extra_specs }}"
        is_public: false
      register: __node_flavors
      retries: 2
      loop: "{{ __node_servers.stock.new_flavors }}"
      loop_control:
        loop_var: flavor
        label: "{{ flavor.name }}"

    - name: Put the node in its profile's aggregate
      openstack.cloud.host_aggregate:
        name: "{{ __node_servers.stock.new_aggregate }}"
        hosts: ["{{ lab_host.machine.vars.cloud_host }}"]
        metadata: {vcpe_profile: "{{ __node_servers.plan.aggregate }}"}
      when: __node_servers.stock.new_aggregate is truthy

- name: Create the networks and boot the servers
  vcpe.lab.cloud_deploy:
    node: "{{ lab_host.machine.vars }}"
    plan: "{{ __node_servers.plan }}"
    stock: "{{ __node_servers.stock }}"
