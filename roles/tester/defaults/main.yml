---
# The interfaces that face the chain's LAN and WAN ends. Set this to put a device of your own in the path.
tester_ports: "{{ lab_wiring.tester.ports }}"
