---
# -e campaign_file=NAME_OR_PATH -e campaign_output=RUN_DIR -e campaign_resume=true
- name: Prepare the hosts
  hosts: compute:tester
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - vcpe.lab.campaign

- name: Build the cloud's controller
  ansible.builtin.import_playbook: controller.yml

- name: Run the campaign
  hosts: compute:tester
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Run each block
      ansible.builtin.import_role:
        name: vcpe.lab.campaign
        tasks_from: run

- name: Write the report
  ansible.builtin.import_playbook: report.yml
  tags: [report]
