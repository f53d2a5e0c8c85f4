---
tuning_profile: as-found
tuning_ports: []
tuning_cpus: {}
tuning_nic_node: null
tuning_realtime_vcpus: false
tuning_reboot_ok: false
