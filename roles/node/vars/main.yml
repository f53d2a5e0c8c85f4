---
__node_vars: "{{ lab_host.machine.vars }}"
__node_profile: "{{ node_block.profile if node_block is defined and __node_vars.is_node else __node_vars.profile }}"
__node_topology: "{{ node_block.topology if node_block is defined else __node_vars.topology }}"
__node_hosts: "{{ [node_host] if node_host is defined else lab_host.hosts | selectattr('is_node') | map(attribute='name') }}"
__node_cloud_hosts: "{{ lab_host.hosts | selectattr('on_cloud') | map(attribute='name') }}"
