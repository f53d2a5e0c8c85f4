---
argument_specs:
  main:
    short_description: Boot the hosts of the group containers on this machine, and cable them to the tester
    options:
      containers_blocks:
        type: list
        elements: dict
        description: The blocks of a campaign that is about to run.
