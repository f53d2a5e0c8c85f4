---
# -e campaign_file=NAME_OR_PATH -e campaign_output=DIR -e campaign_budget=2h -e campaign_resume=true
- name: Prepare the hosts
  hosts: compute:tester
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Check the search, and take the lab
      ansible.builtin.import_role:
        name: vcpe.lab.campaign
        tasks_from: plan_search

- name: Build the cloud's controller
  ansible.builtin.import_playbook: controller.yml

- name: Search
  hosts: compute:tester
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Run each step
      ansible.builtin.import_role:
        name: vcpe.lab.campaign
        tasks_from: search

- name: Write the answer
  hosts: tester
  gather_facts: false
  tags: [report]
  tasks:
    - name: Write the page and the profile
      vcpe.lab.report_search:
        folder: "{{ campaign_plan.folder }}"
      register: __search_answer
    - name: Tell the answer
      ansible.builtin.debug:
        msg: "{{ __search_answer.lines }}"
      when: not ansible_check_mode
