---
argument_specs:
  main:
    short_description: Run the chain that was planned as Nova servers
  plan:
    short_description: Plan a chain of servers, and remove the one that stands unless it is that
    options:
      cloud_profile:
        type: dict
        required: true
        description: The profile that sets the flavor and the router.
      cloud_topology:
        type: dict
        required: true
        description: The topology.
