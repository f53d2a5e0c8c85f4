"""Repeating a campaign to choose a tuning, or to find a capacity."""
