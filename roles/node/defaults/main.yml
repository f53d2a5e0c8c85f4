---
# What site.yml and `vcpe up` leave running. A campaign brings its own profiles and topologies.
node_profile: baseline
node_topology: single
