---
- name: Check that a run folder is named
  ansible.builtin.assert:
    that: report_folder | length > 0
    fail_msg: No run folder is named. Add -e report_folder=RUN_DIR.
    quiet: true

- name: Write the summary and the reports
  vcpe.lab.report:
    folder: "{{ report_folder }}"
    require_complete: "{{ campaign_plan is defined }}"
    strict: "{{ report_strict }}"
  register: __report_written

- name: Show the result
  ansible.builtin.debug:
    msg: "{{ __report_written.lines }}"
  when: __report_written is not skipped
