"""A campaign's WAN: its graph, its flows, and how they are read and placed."""
