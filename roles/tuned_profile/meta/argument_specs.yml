---
argument_specs:
  main:
    short_description: Run a profile of tuned, or put tuned back as it was
    options:
      tuned_profile_sections:
        type: dict
        default: {}
        description: The sections of tuned.conf, each a mapping of settings. With none and no script, the profile is removed.
      tuned_profile_script:
        type: str
        default: ""
        description: Shell commands that tuned runs as root, with start or stop in $1.
      tuned_profile_reload:
        type: bool
        default: false
        description: Apply the profile even if tuned already has it.
