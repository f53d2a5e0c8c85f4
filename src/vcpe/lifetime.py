"""Tying a process's life to its parent's."""

import ctypes
import os
import platform
import signal

from vcpe.errors import InputError

_PR_SET_PDEATHSIG = 1
_LIBC = ctypes.CDLL(None, use_errno=True)


def require_linux() -> None:
    if (system := platform.system()) != "Linux":
        raise InputError(
            f"The control machine must run Linux, and this is {'macOS' if system == 'Darwin' else system}. "
            "Run vcpe on the tester's host, or in a Linux virtual machine."
        )


def end_with_parent() -> None:
    """So that `kill -9` leaves no Ansible behind, still working on a lab that the next run may own."""
    if _LIBC.prctl(_PR_SET_PDEATHSIG, signal.SIGTERM, 0, 0, 0) != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
