---
__tuned_profile_packages: [tuned]
__tuned_profile_service: tuned
# By Debian's release: tuned 2.23 moved its profiles.
__tuned_profile_folders: {"12": /etc/tuned/vcpe, "*": /etc/tuned/profiles/vcpe}
