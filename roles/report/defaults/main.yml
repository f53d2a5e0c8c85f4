---
# The run folder to report on. After a campaign, it is that campaign's.
report_folder: "{{ campaign_plan.folder | default('') }}"
