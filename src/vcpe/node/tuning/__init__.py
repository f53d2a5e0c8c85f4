"""Tuning a server for a profile, and undoing it."""
