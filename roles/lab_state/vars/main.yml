---
__lab_state_host: "{{ __lab_inventory.inventory.hosts[inventory_hostname] }}"
# The tester's lock covers a container, and a node of an existing cloud is not written to.
__lab_state_has_lock: "{{ not (__lab_state_host.is_container or __lab_state_host.is_foreign) }}"
