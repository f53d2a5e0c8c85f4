---
- name: Copy the sources, unless they are already built
  vcpe.lab.sources:
    source: "{{ c_build_source }}"
    program: "{{ c_build_program }}"
    libraries: "{{ c_build_libraries }}"
  register: c_build_result

# No module drives meson. The program moves into place last, so a build that was cut short is redone.
- name: Build the program  # noqa: no-handler
  ansible.builtin.command:
    argv: "{{ item }}"
    chdir: "{{ c_build_result.folder }}"
  loop:
    - [meson, setup, build]
    - [meson, compile, -C, build]
    - [mv, "build/{{ c_build_program }}", "{{ c_build_result.path }}"]
  changed_when: true
  when: c_build_result is changed and not ansible_check_mode
