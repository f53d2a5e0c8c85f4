---
# -e campaign_file=NAME_OR_PATH -e campaign_output=RUN_DIR -e campaign_resume=true
- name: Run the campaign
  hosts: compute:tester
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - vcpe.lab.campaign

- name: Write the report
  ansible.builtin.import_playbook: report.yml
  tags: [report]
