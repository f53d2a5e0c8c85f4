---
# How long each daemon may take to become ready. An emulated guest takes longest; one that ends is noticed at once.
daemon_timeout_s: 300
