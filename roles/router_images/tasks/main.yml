---
- name: Build the images, unless they are cached
  vcpe.lab.images:
    router_program: "{{ router_images_dpdk_router }}"
  register: router_images_result
