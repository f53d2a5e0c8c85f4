"""A command's hold on the lab: privileges first, and cleaning up whatever happens."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from vcpe.cli import sudo
from vcpe.cli.playbook import Access, Event, Playbooks, handling_stop_signals
from vcpe.errors import BusyError, LabError, VcpeError
from vcpe.host import parts


class Lab:
    def __init__(self, access: Access, tell: Callable[[Event], None]) -> None:
        self._access = replace(access, become_password=sudo.ask_password()) if sudo.needs_password(access) else access
        self._tell = tell
        self._touched = False

    def play(
        self,
        names: Sequence[str],
        variables: Mapping[str, object] = {},
        options: Sequence[str] = (),
        interruptible: bool = True,
    ) -> None:
        Playbooks(self._access, names, variables, self._on_event, options, interruptible).run()

    def play_then_clean_up(
        self,
        names: Sequence[str],
        variables: Mapping[str, object] = {},
        options: Sequence[str] = (),
        keep: bool = False,
    ) -> None:
        """With `keep`, a success leaves the lab up. A lab that was up before stays up in any case."""
        # No signal may fall between the two playbooks, so none does anything unless a playbook listens.
        with handling_stop_signals(lambda _: None):
            try:
                self.play(names, {**variables, "__lab_state_pid": os.getpid()}, options)
            except BusyError:
                raise
            except BaseException as cause:
                self._clean_up("if_transient", cause)
                raise
            self._clean_up("nothing" if keep else "if_transient", None)

    def _clean_up(self, remove: str, cause: BaseException | None) -> None:
        if not self._touched:
            return
        try:
            self.play(["teardown"], {"__lab_state_pid": os.getpid(), "__lab_state_remove": remove}, interruptible=False)
        except BusyError:
            if cause is None:
                raise
        except VcpeError as error:
            earlier = f"{cause}\n" if isinstance(cause, VcpeError) else ""
            fix = "" if parts.FIX in str(error) else f"\n{parts.FIX}"
            raise LabError(f"{earlier}Cleaning up failed: {error}{fix}") from None

    def _on_event(self, event: Event) -> None:
        self._touched |= event.get("role") == "lab_state"
        self._tell(event)
