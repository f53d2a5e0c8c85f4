"""On GitHub, a command's verdict is also its job's summary."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from vcpe.errors import GateError, VcpeError
from vcpe.redaction import own_words
from vcpe.text import markdown_text


def add(title: str, lines: Iterable[str]) -> None:
    """A summary that cannot be written must not change the exit code."""
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with contextlib.suppress(OSError), Path(path).open("a", encoding="utf-8") as file:
            file.write(f"### {markdown_text(title)}\n\n" + "".join(f"- {markdown_text(it)}\n" for it in lines) + "\n")


@contextlib.contextmanager
def telling_failure() -> Iterator[None]:
    """Without what an error quotes, since anyone who sees the job sees this."""
    try:
        yield
    except VcpeError as error:
        lines = str(error).splitlines() if isinstance(error, GateError) else [own_words(str(error))]
        add(f"vcpe exits with {error.exit_code}", lines)
        raise
