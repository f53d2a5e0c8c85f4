---
__nic_binding_packages: [driverctl]
