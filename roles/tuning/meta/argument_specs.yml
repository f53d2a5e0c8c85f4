---
argument_specs:
  main:
    short_description: Put a server in a profile, undoing every knob that the profile lacks
    options:
      tuning_profile:
        type: dict
        required: true
        description: The profile, with its knobs.
