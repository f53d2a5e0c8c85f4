"""Real traffic: capture files, and the RTP streams in them."""
