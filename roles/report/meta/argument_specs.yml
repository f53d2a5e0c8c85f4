---
argument_specs:
  main:
    short_description: Write a run's summary and reports on the control machine
    options:
      report_folder:
        type: str
        description: The run folder. After a campaign, it is that campaign's.
