"""Free text as a run folder or a history may hold it. Both are handed to others."""

import re

_USERINFO = re.compile(r"(?<=://)\S*@|(?<![^\s,])[^\s,:/]+:(?!//)\S*@")
_QUERY = re.compile(r"(://[^\s?#]*[?#])\S+")
_SEE_OUTPUT = "The output of that night's command has the rest."


def without_credentials(text: str) -> str:
    """Of URLs, and of addresses such as user:password@host."""
    return _QUERY.sub(r"\1(hidden)", _USERINFO.sub("(hidden)@", text))


def own_words(message: str) -> str:
    """An error without what it quotes, since a log, a console, or Ansible's output can echo any secret.

    Errors read "place: what failed: what another program said", or give the quotation on the lines below.
    """
    kept = ": ".join(message.partition("\n")[0].split(": ")[:2])
    if kept != message.rstrip():
        # Also without a last sentence that only leads to the quotation.
        kept = f"{re.sub(r'[.] [^.]*:$', '', kept).rstrip('.: ')}. {_SEE_OUTPUT}"
    return without_credentials(kept)
