---
- name: Set the cards' drivers
  tags: [nic_binding]
  block:
    - name: Check the host and the cards
      vcpe.lab.bind:
        cards: "{{ nic_binding_cards }}"
        plan_only: true
      register: __nic_binding

    - name: Install driverctl
      ansible.builtin.include_role:
        name: vcpe.lab.packages
      vars:
        packages_names: "{{ __nic_binding_packages }}"
      when: __nic_binding.due

    - name: Bind the cards
      vcpe.lab.bind:
        cards: "{{ nic_binding_cards }}"
      when: __nic_binding.due
