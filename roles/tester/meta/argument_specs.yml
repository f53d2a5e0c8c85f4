---
argument_specs:
  main:
    short_description: Prove that frames pass both ways through the active chain, or say where they stop
    options:
      tester_ports:
        type: dict
        description: The tester's interfaces.
        options:
          lan:
            type: str
            required: true
            description: The one that faces the chain's LAN end.
          wan:
            type: str
            required: true
            description: The one that faces its WAN end.
