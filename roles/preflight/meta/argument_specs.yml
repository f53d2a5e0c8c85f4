---
argument_specs:
  main:
    short_description: Refuse a host that cannot carry a lab
    options:
      preflight_any_distribution:
        type: bool
        default: false
        description: Go on even where the distribution is not Debian 12 or 13.
