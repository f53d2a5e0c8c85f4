"""What is made on a host, and how it is made, found and removed again."""
