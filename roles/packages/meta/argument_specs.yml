---
argument_specs:
  main:
    short_description: Install Debian packages without starting or enabling their services
    options:
      packages_names:
        type: list
        elements: str
        default: []
        description: >-
          The packages to install. With "this | that", either will do, and the first is the one to install.
