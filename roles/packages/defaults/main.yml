---
# The Debian packages to install. Services that they add are neither started nor enabled.
packages_names: []
