---
namespace: vcpe
name: lab
version: 0.2.0
description: Tune a Debian compute node for NFV, and measure what that buys. Needs the Python package vcpe on the control machine.
readme: docs/roles.md
authors: [The vcpe authors]
license: [GPL-3.0-or-later]
tags: [linux, networking, nfv, dpdk, realtime, tuned]
dependencies: {}
build_ignore:
  - ".*"
  - "*.tar.gz"
  - Makefile
  - benchmarks/perf
  - deploy
  - dist
  - pyproject.toml
  - reports/runs
  - reports/sample*
  - requirements
  - scripts
  - src
  - tests
