---
argument_specs:
  main:
    short_description: Activate a profile and a chain, audit them, and prove that frames pass
    options:
      node_profile:
        type: str
        default: baseline
        description: The profile to leave running, baseline or tuned.
      node_topology:
        type: str
        default: single
        description: The topology to leave running, such as single, chain or chain-3.
      node_block:
        type: dict
        description: A campaign's block, whose profile and topology then take the place of the two above.
      node_run_folder:
        type: str
        description: The run folder that the audit is stored in.
