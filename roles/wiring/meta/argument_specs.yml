---
argument_specs:
  main:
    short_description: Make a namespace each for the node and the tester, and cable them with two veth pairs
