---
argument_specs:
  main:
    short_description: Build a campaign's WAN in the local lab, run a block's trials through it, and remove it
    options:
      wan_plan:
        type: dict
        required: true
        description: The campaign's WAN.
      wan_block:
        type: dict
        required: true
        description: A campaign's block.
      wan_run_folder:
        type: str
        required: true
        description: The run folder.
