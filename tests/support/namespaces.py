"""Hosts for an inventory, each a set of namespaces with its own processes and /run."""

import contextlib
from pathlib import Path

from support.lab import background, wait_for


@contextlib.contextmanager
def namespace_host(folder, name, network=None):
    """Yields its first process, and a shell that runs there. `network` names a namespace to join."""
    setup = "mount -t tmpfs none /run; mount -t sysfs none /sys; exec sleep 3600"
    start = ["nsenter", f"--net=/run/netns/{network}", "unshare"] if network else ["unshare", "--net"]
    with background(*start, "--pid", "--kill-child", "--mount-proc", "sh", "-ec", setup) as holder:
        pid = wait_for(Path(f"/proc/{holder.pid}/task/{holder.pid}/children").read_text).strip()
        wait_for(lambda: Path(f"/proc/{pid}/comm").read_text() == "sleep\n")
        shell = folder / name
        shell.write_text(f'#!/bin/sh\nexec nsenter --target {pid} --net --pid --mount sh "$@"\n')
        shell.chmod(0o755)
        yield pid, shell
