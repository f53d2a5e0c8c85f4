---
argument_specs:
  main:
    short_description: Build the Linux and DPDK routers' disk images, and leave their paths in router_images_result.paths
    options:
      router_images_dpdk_router:
        type: str
        required: true
        description: The path of the DPDK router on the host.
