---
# Boots the chain that plan.yml planned as Nova servers.
- name: Fetch the router's image from the tester's host
  ansible.builtin.fetch:
    src: "{{ __cloud.plan.image.built }}"
    dest: "{{ __cloud.plan.image.file }}"
    flat: true
  delegate_to: "{{ __cloud_tester }}"
  become: false
  when: __cloud.stock.new_image is truthy and __cloud.plan.image.built is truthy

- name: Give the cloud what the servers are made from
  delegate_to: localhost
  become: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  environment: "{{ __cloud.access.environment }}"
  module_defaults:
    group/openstack.cloud.openstack:
      cloud: "{{ __cloud.access.entry }}"
  block:
    - name: Upload the image
      openstack.cloud.image:
        id: "{{ __cloud.stock.image_id }}"
        name: "{{ __cloud.stock.new_image }}"
        filename: "{{ __cloud.plan.image.file }}"
        disk_format: "{{ __cloud.plan.image.disk_format }}"
        visibility: private
        tags: ["{{ __cloud.tag }}"]
        timeout: 1800
      when: __cloud.stock.new_image is truthy

    - name: Create the flavors
      openstack.cloud.compute_flavor:
        id: "{{ flavor.id }}"
        name: "{{ flavor.name }}"
        description: "{{ __cloud.mark }}"
        vcpus: "{{ flavor.size.vcpus }}"
        ram: "{{ flavor.size.ram_mb }}"
        disk: "{{ flavor.size.disk_gb }}"
        extra_specs: "{{ flavor.extra_specs }}"
        is_public: false
      loop: "{{ __cloud.stock.new_flavors }}"
      loop_control:
        loop_var: flavor
        label: "{{ flavor.name }}"

    - name: Put the node in its profile's aggregate
      openstack.cloud.host_aggregate:
        name: "{{ __cloud.stock.new_aggregate }}"
        hosts: ["{{ lab_host.machine.vars.cloud_host }}"]
        metadata: {vcpe_profile: "{{ __cloud.plan.aggregate }}"}
      when: __cloud.stock.new_aggregate is truthy

- name: Create the networks and boot the servers
  vcpe.lab.cloud_deploy:
    node: "{{ lab_host.machine.vars }}"
    plan: "{{ __cloud.plan }}"
    stock: "{{ __cloud.stock }}"
