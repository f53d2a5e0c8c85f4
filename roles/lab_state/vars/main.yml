---
__lab_state_host: "{{ __lab_inventory.inventory.hosts[inventory_hostname] }}"
# The tester's lock covers a container, and a node of an existing cloud is not written to.
__lab_state_has_lock: "{{ not (__lab_state_host.is_container or __lab_state_host.is_foreign) }}"
__lab_state_reserves: "{{ __lab_inventory.inventory.hosts.values() | selectattr('is_foreign') | length > 0 }}"
__lab_state_tester: "{{ groups.tester | default([]) | map('extract', hostvars) | first | default({}) }}"
__lab_state_lab:
  - "{{ __lab_inventory.inventory.hosts.values() | selectattr('is_tester') | map(attribute='address') | first | default('') }}"
  - "{{ __lab_state_tester.__lab_state_claim.machine | default(none) }}"
