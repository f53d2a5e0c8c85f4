---
argument_specs:
  main:
    short_description: Cable a local lab's namespaces with two veth pairs, or raise a server's cabled ports
