"""What a run folder stores: host facts, audits, trials and counters."""
