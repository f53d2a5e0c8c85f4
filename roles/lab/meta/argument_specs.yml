---
argument_specs:
  main:
    short_description: Install, build and wire all that any profile needs, once for each ansible-playbook
