---
# A shipped campaign's name, or the path of a campaign file or of a run folder.
campaign_file: quick
# The run folder. Empty means a new one under reports/runs in the current folder.
campaign_output: ""
# Run only the trials that campaign_output lacks.
campaign_resume: false
# The earlier run that max_slowdown gates refer to.
campaign_accepted: ""
# Your own words for the run, such as a commit or a firmware version. Reports and trends show them.
campaign_label: ""
# For tune.yml: the longest that the search may take, such as "2 h". Empty means until it has ended.
campaign_budget: ""
