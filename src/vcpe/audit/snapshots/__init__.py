"""A host as it once was: in our own snapshot, a sosreport or a must-gather."""
