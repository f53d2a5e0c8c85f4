"""YAML as a tree of text that remembers its lines.

No scalar is converted here. YAML's own guesses (`no` is false, `1:30` is 90) would change what was typed.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import yaml

from vcpe.errors import InputError
from vcpe.text import suggest

BYTES_MAX = 64 * 1024
DEPTH_MAX = 16
VALUES_MAX = 20_000  # with every alias expanded
_SLIPS = {
    "\N{NO-BREAK SPACE}": "Retype the non-breaking spaces",
    r"^ *\t": "Indent with spaces, not tabs,",
    r"^[ -]*\w+:\S": "Put a space after the colon",
    r"^[ -]*\w+ *=": 'Write "key: value"',
}
_MERGE = "<<"

T = TypeVar("T")


@dataclass(frozen=True)
class Node:
    file: str
    line: int
    key: str
    value: "str | list[Node] | dict[str, Node]"

    def error(self, message: str) -> InputError:
        return InputError(f"{self.file}:{self.line}: " * bool(self.file) + f"{self.key} {message}")

    def text(self) -> str:
        if not isinstance(self.value, str):
            raise self.error("takes one value here. Remove the list or the keys under it.")
        if not self.value:
            raise self.error("is empty. Give it a value, or remove it.")
        return self.value

    def parsed(self, parse: Callable[[str], T]) -> T:
        try:
            return parse(self.text())
        except ValueError as error:
            raise self.error(str(error)) from None

    def items(self) -> list["Node"]:
        """A single value stands for a list of one."""
        if not self.value:
            raise self.error("is empty. List at least one.")
        return self.value if isinstance(self.value, list) else [self]

    def member(self, key: str) -> "Node":
        return self.value[key] if isinstance(self.value, dict) else self

    def mapping(self, known: Iterable[str], required: Iterable[str] = ()) -> dict[str, "Node"]:
        keys = list(known)
        if not isinstance(self.value, dict):
            raise self.error(f'must be lines of "key: value". Its keys are: {", ".join(keys)}.')
        for key, node in self.value.items():
            if key not in keys:
                raise node.error(f"is not a key of {self.key}. {suggest(key, keys)}")
        for key in required:
            if key not in self.value:
                raise self.error(f'has no "{key}". Add it.')
        return self.value


Keys = Mapping[str, Node]


def plain_node(value: object, key: str) -> Node:
    """Of what Ansible has read already. Its errors name no place."""
    if isinstance(value, dict):
        return Node("", 0, key, {_key(str(name)): plain_node(it, str(name)) for name, it in value.items()})
    if isinstance(value, list):
        return Node("", 0, key, [plain_node(it, key) for it in value])
    return Node("", 0, key, "" if value is None else str(value).strip())


def _key(text: str) -> str:
    return text.lower().replace("-", "_")


def read_document(path: Path, title: str) -> Node:
    try:
        with path.open("rb") as file:
            content = file.read(BYTES_MAX + 1)
        if len(content) > BYTES_MAX:
            raise InputError(f"{path}: larger than {BYTES_MAX // 1024} KiB. Is it the right file?")
        _check_depth(path, content)
        root = yaml.compose(content, Loader=yaml.CBaseLoader)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        # libyaml reads ahead, and so may reach its own limit before we see ours.
        if "nesting depth" in str(error.problem):
            raise _too_deep(path, line) from None
        raise InputError(f"{path}:{line}: not valid YAML: {error.problem}. {_fix(content, line)}.") from None
    except yaml.reader.ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        raise InputError(f"{path}:{line}: not text in UTF-8 or UTF-16. Save it as UTF-8.") from None
    if root is None:
        raise InputError(f'{path}:1: the file is empty. "vcpe init" writes one to start from.')
    return _convert(root, Node(str(path), root.start_mark.line + 1, title, ""), 0, iter(range(VALUES_MAX)))


def _fix(content: bytes, line: int) -> str:
    """The parser notices some mistakes a line late."""
    for number, text in list(enumerate(content.splitlines(), 1))[max(0, line - 2) : line]:
        for pattern, fix in _SLIPS.items():
            if re.search(pattern.encode(), text):
                return f"{fix} on line {number}"
    return "Check brackets and quotes; indent with spaces"


def _check_depth(path: Path, content: bytes) -> None:
    """Before composing, which recurses."""
    depth = 0
    for event in yaml.parse(content, Loader=yaml.CBaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > DEPTH_MAX:
            raise _too_deep(path, event.start_mark.line + 1 if event.start_mark else 1)


def _too_deep(path: Path, line: int) -> InputError:
    return InputError(f"{path}:{line}: nested more than {DEPTH_MAX} deep. Check the brackets.")


def _convert(node: yaml.Node, place: Node, depth: int, budget: Iterator[int]) -> Node:
    if depth > DEPTH_MAX or next(budget, None) is None:
        raise place.error(f"expands to over {VALUES_MAX:,} values or {DEPTH_MAX} levels. Remove its aliases, or parts.")

    def child(of: yaml.Node, key: str, at: yaml.Node) -> Node:
        return _convert(of, Node(place.file, at.start_mark.line + 1, key, ""), depth + 1, budget)

    if isinstance(node, yaml.ScalarNode):
        return Node(place.file, place.line, place.key, node.value.strip())
    if isinstance(node, yaml.SequenceNode):
        return Node(place.file, place.line, place.key, [child(item, place.key, item) for item in node.value])
    members: dict[str, Node] = {}
    for key_node, value_node in node.value:
        key = _key(child(key_node, f"a key of {place.key}", key_node).text())
        member = child(value_node, key, key_node)
        if key in members:
            raise member.error(f"is also set on line {members[key].line}. Keep one of the two.")
        members[key] = member
    if merged := members.pop(_MERGE, None):
        for source in merged.items():
            if not isinstance(source.value, dict):
                raise source.error('takes the keys of an alias. Write "<<: *name".')
            members |= {key: member for key, member in source.value.items() if key not in members}
    return Node(place.file, place.line, place.key, members)
