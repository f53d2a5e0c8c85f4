"""Campaign files, and the plan of blocks and trials that one expands to."""
