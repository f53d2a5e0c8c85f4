---
__node_declared: "{{ lab_host.survey.declared }}"
__node_profile: "{{ node_block.profile if node_block is defined and __node_declared.is_node else __node_declared.profile }}"
__node_topology: "{{ node_block.topology if node_block is defined else __node_declared.topology }}"
__node_hosts: "{{ [node_host] if node_host is defined else lab_host.hosts | selectattr('is_node') | map(attribute='name') }}"
__node_cloud_hosts: "{{ lab_host.hosts | selectattr('is_node') | selectattr('runtime', '==', 'openstack') | map(attribute='name') }}"
