"""Failures that a user can act on. Each message gives the place, the cause and the fix."""

from collections.abc import Callable, Iterable
from typing import ClassVar, NamedTuple


class VcpeError(Exception):
    """`kind` carries the class through Ansible's results; `exit_code` is what the CLI returns."""

    kind: ClassVar[str]
    exit_code: ClassVar[int]


class AuditError(VcpeError):
    kind = "audit"
    exit_code = 1


class GateError(VcpeError):
    kind = "gate"
    exit_code = 1


class UndecidedError(GateError):
    kind = "undecided"
    exit_code = 4


class InputError(VcpeError):
    kind = "input"
    exit_code = 2


class LabError(VcpeError):
    kind = "testbed"
    exit_code = 3


class BusyError(LabError):
    """Another run holds the lab, so this one must not clean up."""

    kind = "busy"


def error_of_kind(kind: str | None, message: str) -> VcpeError:
    """Rebuild an error from a failed task. A task that names no kind is the testbed's failure."""
    classes = {error.kind: error for error in (AuditError, GateError, UndecidedError, InputError, BusyError)}
    return classes.get(kind or "", LabError)(message)


class Obstacle(NamedTuple):
    """One of several things that may stand in a host's way."""

    subject: str
    cause: str  # with its fix
    blocks: bool = True  # or else it only limits what can be run


def refusal_of(subject: str, host: str, check: Callable[[], object]) -> list[Obstacle]:
    try:
        check()
    except VcpeError as error:
        return [Obstacle(subject, str(error).removeprefix(f"{host}: "))]
    return []


def refuse(host: str, obstacles: Iterable[Obstacle]) -> None:
    if lines := [f"{host}: {obstacle.cause}" for obstacle in obstacles]:
        raise InputError("\n".join(lines))
