---
argument_specs:
  main:
    short_description: Write a run's summary and reports on the control machine
    options:
      report_folder:
        type: str
        description: The run folder. After a campaign, it is that campaign's.
      report_strict:
        type: bool
        default: false
        description: Fail if any gate is undecided, and not only one that points to failure.
