"""The tester and the router against their peers. docs/results.md gives the method."""
