---
argument_specs:
  main:
    short_description: Start processes, wait until they are ready, and show the log of one that is not
    options:
      daemon_part:
        type: str
        required: true
        choices: [switch, chain]
        description: The part of the lab that they belong to, and are stopped with.
      daemon_list:
        type: list
        elements: dict
        required: true
        description: Each has a name and an argv, and the other fields of vcpe.host.daemons.Daemon.
      daemon_timeout_s:
        type: int
        default: 300
        description: How long each daemon may take to become ready.
