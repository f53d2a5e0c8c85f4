"""Network functions as QEMU guests."""
