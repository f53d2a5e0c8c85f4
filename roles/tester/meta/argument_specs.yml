---
argument_specs:
  main:
    short_description: Prove that frames pass both ways through a node's chain, or say where they stop
    options:
      tester_node:
        type: str
        required: true
        description: The node.
