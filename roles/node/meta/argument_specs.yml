---
argument_specs:
  main:
    short_description: Activate a profile and a chain, audit them, and prove that frames pass
    options:
      node_block:
        type: dict
        description: A campaign's block. Without one, every node takes its inventory's profile and topology.
      node_host:
        type: str
        description: The node that runs the block.
      node_run_folder:
        type: str
        description: The run folder that the audit is stored in.
