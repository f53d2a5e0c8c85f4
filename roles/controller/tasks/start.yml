---
- name: Start the database and the message queue
  vcpe.lab.services:
    services: "{{ __controller_services }}"
    node: "{{ __controller.node }}"
    step: start
    units: "{{ __controller_stores }}"

- name: Create the databases, or bring them up to date
  ansible.builtin.command: timeout -s KILL 1800 sh /var/lib/vcpe/prepare-databases
  changed_when: true

- name: Start the APIs
  vcpe.lab.services:
    services: "{{ __controller_services }}"
    node: "{{ __controller.node }}"
    step: start
    units: "{{ __controller_apis }}"

- name: Register the services and their users
  vcpe.lab.await_services:
    node: "{{ __controller.node }}"
    goal: catalog
    units: [keystone]

- name: Wait for the APIs
  vcpe.lab.await_services:
    node: "{{ __controller.node }}"
    goal: apis
    units: "{{ __controller_apis }}"

- name: Start the workers
  vcpe.lab.services:
    services: "{{ __controller_services }}"
    node: "{{ __controller.node }}"
    step: start
    units: "{{ __controller_workers }}"

- name: Note that the controller runs
  vcpe.lab.services:
    services: "{{ __controller_services }}"
    node: "{{ __controller.node }}"
    step: ready
