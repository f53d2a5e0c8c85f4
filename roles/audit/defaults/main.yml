---
# Go on where an audit fails. The audit is stored as failed, and the report's first screen says so.
audit_ignore_failure: false
