---
argument_specs:
  main:
    short_description: Take the lock of a host's lab
  release:
    short_description: Give up the lock and leave the lab up
  teardown:
    short_description: Remove all that the host's ledger lists
