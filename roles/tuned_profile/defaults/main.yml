---
tuned_profile_sections: {}
tuned_profile_script: ""
tuned_profile_reload: false
