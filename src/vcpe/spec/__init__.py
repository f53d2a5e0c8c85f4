"""What a user asks for: campaigns, profiles, chains, WANs, gates and inventories."""
