"""Network functions: a module for each, with its configuration, its counters and its cost."""
