"""What really runs on a node, read back from the running system."""
