---
__lab_state_on_cloud: "{{ 'compute' in group_names and lab_runtime | default('') == 'openstack' }}"
# The tester's lock covers a container, and a node of an existing cloud is not written to.
__lab_state_has_lock: "{{ not ('containers' in group_names or (__lab_state_on_cloud and lab_cloud | default(none) is truthy)) }}"
