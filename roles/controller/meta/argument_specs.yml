---
argument_specs:
  main:
    short_description: Run MariaDB, RabbitMQ, Keystone, Glance, Placement, Nova and Neutron from Debian 13's packages
    options:
      controller_nodes:
        type: list
        elements: dict
        required: true
        description: The variables of each node that joins this cloud.
