---
argument_specs:
  main:
    short_description: Audit the nodes that are about to be measured, and the tester's host
    options:
      audit_profile:
        type: dict
        required: true
        description: The profile that this host should be in.
      audit_ignore_failure:
        type: bool
        default: false
        description: Go on where the audit fails. The report says so.
      audit_run_folder:
        type: raw
        description: The run folder that the audit is stored in.
      audit_block_id:
        type: str
        description: The block that it is stored for.
