"""Writes the manual's reference tables from the code. `make docs` runs it, and a test fails when a table is stale.

A page asks for a table with a comment such as `<!-- generated: keys search -->`, which `<!-- end -->` closes.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import typer
import yaml

from vcpe.cli.main import app
from vcpe.spec import variables
from vcpe.spec.loader import THROUGH_CHAINS, THROUGH_WAN
from vcpe.spec.options import Schema
from vcpe.spec.profiles import KNOBS, SWITCH_KNOBS, Knobs, datapaths_of, form_of, shipped_profile

ROOT = Path(__file__).resolve().parent.parent
_BLOCK = re.compile(r"(<!-- generated: (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)
_WORDS_MAX = 6  # of a longer choice, the description says where it is listed


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in (heads, *rows)]
    head, *body = (f"| {line} |".replace("  ", " ") for line in lines)
    return "\n".join([head, "|---" * len(heads) + "|", *body])


def _code(value: object) -> str:
    return f"`{str(value).lower() if isinstance(value, bool) else value}`"


def _row(name: str, description: str, default: str = "") -> tuple[str, str, str]:
    meaning, _, told = description.partition(" Default: ")
    return _code(name), default or told.removesuffix("."), meaning


def _commands() -> dict[str, Any]:
    return typer.main.get_command(app).commands  # type: ignore[attr-defined, no-any-return]


def _is_option(parameter: Any) -> bool:
    return bool(parameter.param_type_name == "option")


def _spelling(option: Any) -> str:
    return ", ".join(option.opts) + ("" if option.is_flag else f" {option.metavar}")


def commands() -> str:
    def usage(name: str, command: Any) -> str:
        words = ["vcpe", name]
        for it in command.params:
            word = it.opts[0] + ("" if it.is_flag else f" {it.metavar}") if _is_option(it) else it.metavar.strip("[]")
            words.append(word if it.required else f"[{word}]")
        return _code(" ".join(words))

    return _table(["Command", "What it does"], ((usage(name, it), it.help) for name, it in _commands().items()))


def options() -> str:
    users: dict[tuple[str, str], list[str]] = {}
    for name, command in _commands().items():
        for it in filter(_is_option, command.params):
            default = f" Default: {it.default}." if it.default else ""
            users.setdefault((_spelling(it), it.help + default), []).append(_code(name))
    rows = ((*_row(*option), ", ".join(names)) for option, names in users.items())
    return _table(
        ["Option", "Default", "Meaning", "Commands"], sorted(rows, key=lambda row: row[0].lstrip("`-").lower())
    )


def _choices(schema: Schema) -> Iterator[Schema]:
    """Each form that a value, or a member of it, may have."""
    yield schema
    for inner in (*schema.get("anyOf", ()), schema.get("items"), schema.get("additionalProperties")):
        if isinstance(inner, dict):
            yield from _choices(inner)


def _takes(schema: Schema) -> str:
    choices = list(_choices(schema))
    if any("properties" in it for it in choices):
        return ""
    words = next((it["enum"] for it in choices if it.get("enum", [0])[0]), ())
    found = [f"{it['minimum']:,} to {it['maximum']:,}" for it in choices if "maximum" in it]
    for choice in (it for it in choices if "examples" in it):
        found += [choice["title"]] if "title" in choice else map(_code, choice["examples"])
    found += map(_code, words if len(words) <= _WORDS_MAX else ())
    found += map(_code, (True, False) if any(it.get("type") == "boolean" for it in choices) else ())
    return ", ".join(dict.fromkeys(found))


def _section(schema: Schema, path: Sequence[str]) -> Schema:
    found = next(it for it in _choices(schema) if "properties" in it)
    return _section(found["properties"][path[0]], path[1:]) if path else found


def _keys(section: Schema, without: Iterable[str] = ()) -> str:
    rows = []
    for key, schema in section["properties"].items():
        if key not in without:
            name, default, meaning = _row(key, schema["description"], "required" * (key in section["required"]))
            rows.append((name, _takes(schema), default, meaning))
    return _table(["Key", "Values", "Default", "Meaning"], rows)


def keys(*path: str) -> str:
    """The knobs have tables of their own."""
    return _keys(_section(THROUGH_CHAINS.schema, path), KNOBS)


def wan_keys(*path: str) -> str:
    shared = () if path else THROUGH_CHAINS.schema["properties"].keys() - {"flows"}
    return _keys(_section(THROUGH_WAN.schema, path), shared)


def host_knobs() -> str:
    shipped = [shipped_profile(name).knobs for name in ("baseline", "tuned")]
    rows = (
        (_code(name), *(_code(getattr(it, name)) for it in shipped), "yes" if knob.boot else "no", knob.description)
        for name, knob in KNOBS.items()
        if name not in SWITCH_KNOBS
    )
    return _table(["Knob", "`baseline`", "`tuned`", "Needs a reboot", "Meaning"], rows)


def switch_knobs() -> str:
    rows, usual = [], Knobs().model_dump()
    for key in SWITCH_KNOBS:
        name, default, meaning = _row(key, KNOBS[key].description, "" if usual[key] is None else _code(usual[key]))
        rows.append((name, ", ".join(map(_code, datapaths_of(key))), _takes(form_of(key).schema), default, meaning))
    return _table(["Knob", "Datapaths", "Values", "Default", "Meaning"], rows)


_VARIABLE = ["Variable", "Default", "Meaning"]


def inventory(group: str) -> str:
    described = {"run": variables.OF_RUN, "host": variables.OF_HOST, "cloud": variables.OF_CLOUD}[group]
    return _table(_VARIABLE, (_row(*it) for it in described.items()))


def role(name: str) -> str:
    specs = yaml.safe_load((ROOT / "roles" / name / "meta/argument_specs.yml").read_bytes())["argument_specs"]
    rows = (
        _row(key, it["description"], _code(it["default"] if it["default"] != "" else '""') if "default" in it else "")
        for key, it in specs["main"]["options"].items()
    )
    return _table(_VARIABLE, rows)


_TABLES: dict[str, Callable[..., str]] = {
    it.__name__: it for it in (commands, options, keys, wan_keys, host_knobs, switch_knobs, inventory, role)
}


def pages() -> list[Path]:
    return sorted([*ROOT.glob("docs/*.md"), *ROOT.glob("roles/*/README.md")])


def refreshed(page: str) -> str:
    def block(found: re.Match[str]) -> str:
        kind, *arguments = found[2].split()
        return f"{found[1]}{_TABLES[kind](*arguments)}\n{found[3]}"

    return _BLOCK.sub(block, page)


if __name__ == "__main__":
    for path in pages():
        path.write_text(refreshed(path.read_text("utf-8")), "utf-8")
