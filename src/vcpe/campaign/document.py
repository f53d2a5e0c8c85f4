"""YAML as a tree of text that remembers its lines.

No scalar is converted here. YAML's own guesses (`no` is false, `1:30` is 90) would change what was typed.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import yaml

from vcpe.errors import InputError
from vcpe.text import suggest

BYTES_MAX = 64 * 1024
DEPTH_MAX = 16
VALUES_MAX = 20_000  # with every alias expanded

T = TypeVar("T")


@dataclass(frozen=True)
class Node:
    file: str
    line: int
    key: str
    value: "str | list[Node] | dict[str, Node]"

    def error(self, message: str) -> InputError:
        return InputError(f"{self.file}:{self.line}: {self.key} {message}")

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


def read_document(path: Path, title: str) -> Node:
    try:
        with path.open("rb") as file:
            content = file.read(BYTES_MAX + 1)
        if len(content) > BYTES_MAX:
            raise InputError(f"{path}: larger than {BYTES_MAX // 1024} KiB. Is it the right file?")
        _check_depth(path, content)
        root = yaml.compose(content, Loader=yaml.BaseLoader)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        pasted = "\N{NO-BREAK SPACE}".encode() in content
        mend = "Retype its non-breaking spaces" if pasted else "Check brackets and quotes; indent with spaces"
        raise InputError(f"{path}:{line}: not valid YAML: {error.problem}. {mend}.") from None
    except yaml.YAMLError:
        raise InputError(f"{path}: not text in UTF-8 or UTF-16. Save it as UTF-8.") from None
    if root is None:
        raise InputError(f"{path}:1: the file is empty. Start from a copy of a shipped one.")
    return _convert(root, Node(str(path), root.start_mark.line + 1, title, ""), 0, iter(range(VALUES_MAX)))


def _check_depth(path: Path, content: bytes) -> None:
    """Before composing, which recurses."""
    depth = 0
    for event in yaml.parse(content, Loader=yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > DEPTH_MAX:
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise InputError(f"{path}:{line}: nested more than {DEPTH_MAX} deep. Check the brackets.")


def _convert(node: yaml.Node, place: Node, depth: int, budget: Iterator[int]) -> Node:
    if depth > DEPTH_MAX or next(budget, None) is None:
        raise place.error(f"expands to over {VALUES_MAX:,} values or {DEPTH_MAX} levels. Remove its aliases.")

    def child(of: yaml.Node, key: str, at: yaml.Node) -> Node:
        return _convert(of, Node(place.file, at.start_mark.line + 1, key, ""), depth + 1, budget)

    if isinstance(node, yaml.ScalarNode):
        return Node(place.file, place.line, place.key, node.value.strip())
    if isinstance(node, yaml.SequenceNode):
        return Node(place.file, place.line, place.key, [child(item, place.key, item) for item in node.value])
    members: dict[str, Node] = {}
    for key_node, value_node in node.value:
        key = child(key_node, f"a key of {place.key}", key_node).text().lower().replace("-", "_")
        member = child(value_node, key, key_node)
        if key in members:
            raise member.error(f"is also set on line {members[key].line}. Keep one of the two.")
        members[key] = member
    return Node(place.file, place.line, place.key, members)
