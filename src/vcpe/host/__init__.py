"""Commands on a host: reading its facts, and making, finding and removing things there."""
