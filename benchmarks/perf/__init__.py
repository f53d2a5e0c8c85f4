"""The tester and the router against their peers. docs/performance.md gives the method."""
