---
# tuned 2.23 moved its profiles.
__tuned_profile_folder: "/etc/tuned/{{ '' if lab_host.machine.facts.release == '12' else 'profiles/' }}vcpe"
