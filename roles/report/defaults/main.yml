---
# The run folder to report on. After a campaign, it is that campaign's.
report_folder: "{{ campaign_plan.folder | default('') }}"
# Fail if any gate is undecided, and not only one that points to failure.
report_strict: false
