---
# -e report_folder=RUN_DIR
- name: Write the report
  hosts: tester
  gather_facts: false
  roles:
    - vcpe.lab.report
