"""Where an inventory's files set each name. Ansible itself keeps the last of two, and says nothing in an INI file."""

import contextlib
import re
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import yaml

from vcpe.errors import InputError

_BYTES_MAX = 2**20


class Setting(NamedTuple):
    place: str
    scope: tuple[str, ...]  # the keys above it; in an INI file, its host or its section
    name: str
    text: str
    is_ini: bool = False


def inventory_files(sources: Iterable[Path], ignored_endings: tuple[str, ...] = ()) -> Iterator[Path]:
    for source in sources:
        folders = [source] if source.is_dir() else [source.parent / "group_vars", source.parent / "host_vars"]
        inside = (path for folder in folders for path in sorted(folder.rglob("[!.]*")))
        found = [source, *(path for path in inside if not path.name.endswith(ignored_endings))]
        yield from (path for path in found if path.is_file() and path.stat().st_size < _BYTES_MAX)


def _of_yaml(path: Path, node: yaml.Node, scope: tuple[str, ...], seen: set[int]) -> Iterator[Setting]:
    if not isinstance(node, yaml.MappingNode) or id(node) in seen:
        return
    seen.add(id(node))
    for key, value in node.value:
        text = value.value if isinstance(value, yaml.ScalarNode) else ""
        yield Setting(f"{path}:{key.start_mark.line + 1}", (str(path), *scope), str(key.value), text)
        yield from _of_yaml(path, value, (*scope, str(key.value)), seen)


def _of_ini(path: Path, text: str) -> Iterator[Setting]:
    section = ""
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if heading := re.match(r"\[([^\]]+)\]", line):
            section = heading[1]
        elif line and line[0] not in "#;":
            owner, *pairs = section, line
            if not section.endswith(":vars"):
                with contextlib.suppress(ValueError):
                    owner, *pairs = shlex.split(line, comments=True)
            for name, _, value in (pair.partition("=") for pair in pairs if "=" in pair):
                yield Setting(f"{path}:{number}", (str(path), owner), name.strip(), value.strip(), is_ini=True)


def read_settings(files: Iterable[Path], read: Callable[[Path], str]) -> list[Setting]:
    """`read` decrypts. What is no YAML mapping is INI, as Ansible has parsed it already."""
    found: list[Setting] = []
    for path, text in ((path, read(path)) for path in files):
        root = None
        with contextlib.suppress(yaml.YAMLError, UnicodeError):
            root = yaml.compose(text, Loader=yaml.CBaseLoader)
        found += _of_yaml(path, root, (), set()) if isinstance(root, yaml.MappingNode) else _of_ini(path, text)
    return found


def refuse_doubles(settings: Iterable[Setting], ours: Collection[str]) -> None:
    """Of our own names, and of whatever holds one or is held by one."""
    every = list(settings)
    paths = [(*it.scope, it.name) for it in every if it.name in ours]
    holders = {path[:end] for path in paths for end in range(len(path) + 1)}
    first: dict[tuple[str, ...], Setting] = {}
    for it in every:
        earlier = first.setdefault(path := (*it.scope, it.name), it)
        matters = path in holders or (not it.is_ini and any(name in ours for name in it.scope))
        # An INI file may list a host in each of its groups, with the same variables.
        repeats = it.is_ini and earlier.place != it.place and earlier.text == it.text
        if earlier is not it and matters and not repeats and it.name != "<<":
            where = "twice" if earlier.place == it.place else f"on line {earlier.place.rpartition(':')[2]} too"
            raise InputError(f"{it.place}: {it.name} is set {where}. Keep one of the two.")


def setting_of(
    settings: Iterable[Setting], host: str, name: str, groups: Mapping[str, Collection[str]]
) -> Setting | None:
    """The likeliest to have given a host its variable: the host's own, or else its smallest group's."""

    def distance(setting: Setting) -> float:
        file = Path(setting.scope[0])
        owners = [*(part.removesuffix(":vars") for part in setting.scope[1:]), file.stem, file.name, file.parent.name]
        if host in owners:
            return 0
        is_anothers = any(owner in groups.get("all", ()) for owner in owners)
        own = [len(groups[it]) if host in groups[it] else float("inf") for it in owners if it in groups and it != "all"]
        return float("inf") if is_anothers else max(own, default=1e9)

    return min(reversed([it for it in settings if it.name == name]), key=distance, default=None)
