---
argument_specs:
  main:
    short_description: Put one of the lab's servers in a profile, and keep the lab's lock and facts right (internal)
    options:
      server_profile: {type: dict, required: true, description: "The profile, with its knobs."}
