---
- name: Clear the wiring unless it stands as planned
  vcpe.lab.part:
    name: wiring
    plan: "{{ __wiring_plan }}"
  register: __wiring_part

- name: Wire the lab
  when: __wiring_part.build
  block:
    - name: Create the namespaces and their cables
      vcpe.lab.namespaces:
        part: wiring
        names: "{{ __wiring_plan.names }}"
        links: "{{ __wiring_plan.links }}"

    - name: Note that the wiring stands
      vcpe.lab.part:
        name: wiring
        plan: "{{ __wiring_plan }}"
        built: true
