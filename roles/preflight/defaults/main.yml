---
# Go on even where the distribution is not Debian 12 or 13. Package names and paths are still Debian's.
preflight_any_distribution: false
