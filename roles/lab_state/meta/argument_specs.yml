---
argument_specs:
  main:
    short_description: Check a host and take its lab's lock
  release:
    short_description: Give up the lock and leave the lab up
  teardown:
    short_description: Remove all that the host's ledger lists
