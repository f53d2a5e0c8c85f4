"""The command line: a front end to the playbooks."""
