"""A machine's CPUs, and which of them each job gets."""
