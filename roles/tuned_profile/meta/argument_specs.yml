---
argument_specs:
  main:
    short_description: Run a profile of tuned, or put tuned back as it was
    options:
      tuned_profile_sections:
        type: dict
        required: true
        description: The sections of tuned.conf. With none, the profile is removed.
      tuned_profile_reload:
        type: bool
        required: true
        description: Apply the profile even if tuned already has it.
