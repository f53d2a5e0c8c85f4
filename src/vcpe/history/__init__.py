"""Runs over time: the nightly history, and the trend in it."""
