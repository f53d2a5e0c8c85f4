"""Where a chain runs: namespaces, QEMU or OpenStack, behind one interface."""
