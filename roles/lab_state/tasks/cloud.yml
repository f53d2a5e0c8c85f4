---
- name: Remove the node's things from its cloud
  when:
    - __lab_state_host.on_cloud and 'containers' not in group_names
    - __lab_state_tester.__lab_state_claim.failure_kind | default('') != 'busy'
    # "vcpe down" goes on without a tester that cannot be reached.
    - __lab_state_remove | default('all') == 'all'
      or (__lab_state_remove == 'if_transient' and __lab_state_tester.__lab_state_claim.owes_cloud | default(false))
  block:
    # Not as a run ends: the controller may be why it failed, and the node knows whether that run made anything.
    - name: Ask the controller whether the cloud was built
      vcpe.lab.cloud_built:
      delegate_to: "{{ __lab_state_host.controller.name | default(inventory_hostname) }}"
      register: __lab_state_controller
      when: __lab_state_remove is undefined and __lab_state_host.controller is truthy and __lab_state_host.cloud is falsy

    - name: Remove the servers, networks, images, flavors and aggregates that carry the node's mark
      vcpe.lab.cloud_remove:
        node: "{{ __lab_state_host }}"
        what: all
        lab: "{{ __lab_state_lab if __lab_state_host.is_foreign else none }}"
        controller_built: "{{ __lab_state_controller.built | default(false) }}"
        ends_run: "{{ __lab_state_remove is defined }}"
