---
- name: Create the routers' namespaces and links
  vcpe.lab.namespaces:
    part: chain
    names: "{{ routers_plan | map(attribute='namespace') | select }}"
    links: "{{ routers_plan | map(attribute='links') | flatten(1) }}"
    taps: "{{ routers_plan | map(attribute='taps') | flatten(1) }}"

# Before the routers, because one on vhost-user waits for the switch to connect to its sockets.
- name: Create the bridge and its ports
  vcpe.lab.bridge:
    plan: "{{ routers_bridge }}"

- name: Start the routers
  ansible.builtin.include_tasks: "{{ 'guests' if routers_plan[0].guest else routers_plan[0].kind }}.yml"

- name: Note that the chain runs
  vcpe.lab.part:
    name: chain
    plan: ["{{ routers_plan }}", "{{ routers_bridge }}"]
    built: true
