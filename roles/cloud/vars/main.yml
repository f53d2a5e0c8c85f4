---
__cloud_tester: "{{ groups.tester[0] }}"
