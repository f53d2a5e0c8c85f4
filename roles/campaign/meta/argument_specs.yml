---
argument_specs:
  main:
    short_description: Run a campaign's blocks, saving each trial as it ends
    options:
      campaign_file:
        type: str
        default: quick
        description: A shipped campaign's name, or the path of a campaign file or of a run folder.
      campaign_output:
        type: str
        default: ""
        description: The run folder. Empty means a new one under reports/runs in the current folder.
      campaign_resume:
        type: bool
        default: false
        description: Run only the trials that the run folder lacks.
      campaign_accepted:
        type: str
        default: ""
        description: The earlier run that max_slowdown gates refer to.
      campaign_label:
        type: str
        default: ""
        description: Your own words for the run, such as a commit or a firmware version.
