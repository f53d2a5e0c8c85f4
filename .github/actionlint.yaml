---
self-hosted-runner:
  labels: [vcpe]
