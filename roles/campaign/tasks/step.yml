---
- name: Take a step
  when: __campaign_step is undefined or __campaign_step.blocks | default([]) | length > 0
  block:
    - name: Choose the next trials  # noqa: run-once[task]
      vcpe.lab.step_search:
        folder: "{{ campaign_plan.folder }}"
        machines: "{{ ansible_play_hosts | map('extract', hostvars, ['lab_host', 'machine']) }}"
        clock: "{{ __campaign_step.clock | default(campaign_plan.clock) }}"
      register: __campaign_step
      run_once: true

    - name: Run each of its blocks
      ansible.builtin.include_tasks: block.yml
      vars:
        __campaign_folder: "{{ __campaign_step.run }}"
      loop: "{{ __campaign_step.blocks | default([]) }}"
      loop_control:
        loop_var: __campaign_block
        label: "{{ __campaign_block.id }}"
