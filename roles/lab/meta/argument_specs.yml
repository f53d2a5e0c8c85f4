---
# docs/variables.md has what an inventory says of a host. The task that reads it checks those.
argument_specs:
  main:
    short_description: Check a host, take its lab, and install, build and wire all that any profile needs
    options:
      lab_blocks:
        type: list
        elements: dict
        description: The blocks of a campaign that is about to run.
