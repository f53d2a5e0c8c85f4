---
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
