"""A compute node's CPU plan, tuning and switch."""
