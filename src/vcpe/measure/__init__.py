"""Driving the tester, and judging what it saw."""
