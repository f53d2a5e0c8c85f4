---
# How long each daemon may take to become ready.
daemon_timeout_s: 40
