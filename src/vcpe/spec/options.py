"""Tables of keys. Each key is declared once, and both the loader and the JSON Schema follow from that."""

import dataclasses
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from vcpe.errors import InputError
from vcpe.model import Model
from vcpe.spec.document import Node

Schema = dict[str, Any]
Built = TypeVar("Built", bound=Model)


class Form(NamedTuple):
    """How a value is written. The schema knows its shape; only the reader knows what fits together."""

    schema: Schema
    read: Callable[[Node, Any], Any]  # also gets the section, in which it may look other keys up

    def then(self, convert: Callable[[Any], Any]) -> "Form":
        return Form(self.schema, lambda node, keys: convert(self.read(node, keys)))


class Option(NamedTuple):
    form: Form
    description: str
    default: str = ""  # as a file would write it
    field: str = ""  # the model's name for it, if that is another
    required: bool = False

    @property
    def schema(self) -> Schema:
        return {"description": self.description + f" Default: {self.default}." * bool(self.default), **self.form.schema}


Options = Mapping[str, Option]


class Section:
    """A mapping of the file. A key is read when first asked for; one that is not its own is looked up further out."""

    def __init__(self, node: Node, options: Options, outer: "Section | Mapping[str, Any]") -> None:
        self.node, self.options, self.outer = node, options, outer
        self.nodes = node.mapping(options, _required(options))
        self._values: dict[str, Any] = {}

    def __getitem__(self, key: str) -> Any:
        """None, of a key that is not set and has no default."""
        if key not in self.options:
            return self.outer[key]
        if key not in self._values:
            form, default = self.options[key].form, self.options[key].default
            node = self.nodes.get(key) or (default and dataclasses.replace(self.node, key=key, value=default))
            self._values[key] = form.read(node, self) if node else None
        return self._values[key]

    def error(self, key: str, message: str) -> InputError:
        return self.nodes[key].error(message)

    def build(self, model: type[Built], **fields: Any) -> Built:
        """Each field that is not given comes from its key."""
        for key, option in self.options.items():
            field = option.field or key
            if field not in fields and field in model.model_fields and self[key] is not None:
                fields[field] = self[key]
        return model(**fields)


def _required(options: Options) -> list[str]:
    return [key for key, option in options.items() if option.required]


def none_required(options: Options) -> Options:
    return {key: option._replace(required=False) for key, option in options.items()}


def section(options: Options) -> Form:
    described = {key: option.schema for key, option in options.items()}
    schema = {"type": "object", "properties": described, "required": _required(options), "additionalProperties": False}
    return Form(schema, lambda node, outer: Section(node, options, outer))


def any_of(*choices: Schema) -> Schema:
    return {"anyOf": choices}


def listed(item: Form) -> Form:
    schema = any_of({"type": "array", "items": item.schema, "minItems": 1}, item.schema)
    return Form(schema, lambda node, keys: tuple(item.read(each, keys) for each in node.items()))


def sweepable(item: Form) -> Form:
    """For a key whose list `levels.combinations` has taken apart before it is read."""
    return Form(listed(item).schema, item.read)


def several(item: Form) -> Form:
    """What is listed twice counts once."""
    return listed(item).then(lambda found: tuple(dict.fromkeys(found)))


def refuse_commas(node: Node) -> Node:
    """A file's name may have one."""
    if isinstance(node.value, str) and "," in node.value and not re.search(r"(?i)\.[a-z]+$", node.value):
        raise node.error(f'"{node.value}" reads as one value. Put a list in brackets: [{node.value}].')
    return node


def named(item: Form) -> Form:
    """Things that a report tells apart by their names. An item that is a sweep gives a list of them."""

    def read(node: Node, keys: Section) -> tuple[Any, ...]:
        found: dict[str, Any] = {}
        for each in refuse_commas(node).items():
            for value in made if isinstance(made := item.read(each, keys), list) else [made]:
                if value.name.lower() in found:
                    raise each.error(f'lists "{value.name}" twice. Keep one.')
                found[value.name.lower()] = value
        return tuple(found.values())

    return Form(listed(item).schema, read)
