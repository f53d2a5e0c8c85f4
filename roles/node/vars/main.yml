---
__node_profile: "{{ node_block.profile if node_block is defined else node_profile | vcpe.lab.profile }}"
__node_topology: "{{ node_block.topology if node_block is defined else node_topology | vcpe.lab.topology }}"
__node_placement: "{{ preflight_result.facts | vcpe.lab.placement }}"
