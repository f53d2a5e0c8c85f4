"""A machine's topology, from `lscpu -p`, `lscpu -e` or `lscpu -e -J`."""

import itertools
import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from vcpe.cpus.lists import CPUS_MAX
from vcpe.errors import InputError
from vcpe.model import Model

BYTES_MAX = 8 << 20
_FIX = 'Give the whole output of "lscpu -p", "lscpu -e" or "lscpu -e -J".'
_EMPTY = ("", "-", "none")

# Where a row stands, for errors, and its cells by column.
Row = tuple[str, dict[str, str]]
Core = tuple[int, ...]


class Cpu(Model):
    id: int
    core: int
    socket: int = 0
    node: int | None = None  # None where the kernel knows no NUMA, or for a CPU that is in no node with memory
    max_mhz: float | None = None


def cores(cpus: Iterable[Cpu]) -> list[Core]:
    """Sibling sets, in the order of their first CPUs. Physical core ids repeat in each socket."""
    found: dict[tuple[int | None, int, int], list[int]] = {}
    for cpu in sorted(cpus, key=lambda cpu: cpu.id):
        found.setdefault((cpu.node, cpu.socket, cpu.core), []).append(cpu.id)
    return [tuple(threads) for threads in found.values()]


def numa_nodes(cpus: Sequence[Cpu]) -> dict[int, int]:
    """By CPU, without those that have none. A machine without NUMA is node 0."""
    return {cpu.id: cpu.node for cpu in cpus if cpu.node is not None} or {cpu.id: 0 for cpu in cpus}


def read_lscpu(place: str) -> tuple[Cpu, ...]:
    """`place` is a path, or "-" for the standard input."""
    try:
        with sys.stdin.buffer if place == "-" else Path(place).expanduser().open("rb") as file:
            content = file.read(BYTES_MAX + 1)
    except OSError as error:
        raise InputError(f"{place}: {error.strerror}. {_FIX}") from None
    if len(content) > BYTES_MAX:
        raise InputError(f"{place}: larger than {BYTES_MAX >> 20} MiB. {_FIX}")
    return parse_lscpu(content.decode(json.detect_encoding(content), "replace"), place)


def parse_lscpu(text: str, place: str) -> tuple[Cpu, ...]:
    """The online CPUs."""
    rows = _json_rows(text, place) if text.lstrip().startswith("{") else _table_rows(text, place)
    found: dict[int, Cpu] = {}
    caches: dict[int, object] = {}
    for where, cells in rows:
        if cpu := _cpu(where, cells):
            if cpu.id in found:
                raise InputError(f"{where}: CPU {cpu.id} is listed twice. Give one machine's output, once.")
            found[cpu.id], caches[cpu.id] = cpu, (cells.get("cluster"), _second_level_cache(cells))
    if not found:
        raise InputError(f"{place}: lists no online CPU. {_FIX}")
    return _with_cores_apart([cpu for _, cpu in sorted(found.items())], caches)


def _second_level_cache(cells: dict[str, str]) -> str | None:
    """Its id, from a column of its own or from one such as l1d:l1i:l2:l3."""
    pairs = (pair for names, ids in cells.items() for pair in zip(names.split(":"), ids.split(":"), strict=False))
    return next((value for name, value in pairs if name == "l2"), None)


def _with_cores_apart(cpus: list[Cpu], caches: dict[int, object]) -> tuple[Cpu, ...]:
    """lscpu numbers each kind of core from 0. True siblings share their cluster, their L2 cache and their top clock."""
    spare_ids = itertools.count(max(cpu.core for cpu in cpus) + 1)
    ids: dict[object, dict[object, int]] = {}
    apart = []
    for cpu in cpus:
        alike = ids.setdefault((cpu.node, cpu.socket, cpu.core), {})
        if (kind := (caches[cpu.id], cpu.max_mhz)) not in alike:
            alike[kind] = next(spare_ids) if alike else cpu.core
        apart.append(cpu.model_copy(update={"core": alike[kind]}))
    return tuple(apart)


def _json_rows(text: str, place: str) -> list[Row]:
    # util-linux 2.38 prints a bare dash for a number that it lacks, and a clock rate with the locale's decimal comma.
    text = re.sub(r'(?<=":)[ \t]*-(?=\s*[,}])', "null", re.sub(r'(":[ \t]*[0-9]+),(?=[0-9])', r"\1.", text))
    try:
        return [
            (f"{place}: entry {number}", {key.lower(): str(value).lower() for key, value in entry.items()})
            for number, entry in enumerate(json.loads(text)["cpus"], 1)
        ]
    except json.JSONDecodeError as error:
        raise InputError(f"{place}:{error.lineno}: not valid JSON: {error.msg}. {_FIX}") from None
    except (KeyError, TypeError, AttributeError, ValueError, RecursionError):
        raise InputError(f'{place}: has no list "cpus". {_FIX}') from None


def _table_rows(text: str, place: str) -> Iterator[Row]:
    """What stands before the heading is skipped, as is a shell's prompt after the last row."""
    columns: list[str] = []
    separator = None
    for number, line in enumerate(text.lower().splitlines(), 1):
        if re.search(r"\bcpu\b", line) and re.fullmatch(r"#?\s*[\w:%-]+((, ?[\w:%-]*)+|(\s+[\w:%-]+)+)\s*", line):
            heading = line.lstrip("# \t").strip()
            separator = "," if "," in heading else None
            columns = [name.strip() for name in heading.split(separator)]
        elif columns and _is_row(line, separator, len(columns)):
            cells = [cell.strip() for cell in line.split(separator)]
            row = dict(zip(columns, cells, strict=False))
            # A machine that lacks a cache or a clock rate prints fewer cells, but only after those that we need.
            if any(name in columns and name not in row for name in ("core", "socket", "node")):
                raise InputError(f"{place}:{number}: the line is cut short. {_FIX}")
            yield f"{place}:{number}", row
    if not columns:
        raise InputError(f"{place}: has no heading with the columns CPU and CORE. {_FIX}")


def _is_row(line: str, separator: str | None, width: int) -> bool:
    """Also one whose first cell is damaged, so that no CPU is dropped without a word."""
    return bool(re.match(r"\s*[0-9,-]|#[a-z/0!?]+,[0-9]", line)) or (
        len(line.split(separator)) >= width and not line.startswith("#")
    )


def _cpu(where: str, cells: dict[str, str]) -> Cpu | None:
    def number(column: str) -> int | None:
        value = cells.get(column, "")
        if value in _EMPTY:
            return None
        if not re.fullmatch(r"[0-9]{1,9}", value) or (column == "cpu" and int(value) >= CPUS_MAX):
            raise InputError(f'{where}: "{value}" is no {column} number. {_FIX}')
        return int(value)

    if missing := [column for column in ("cpu", "core") if column not in cells]:
        raise InputError(f"{where}: has no column {missing[0].upper()}. {_FIX}")
    cpu, core = number("cpu"), number("core")
    if cpu is None:
        raise InputError(f"{where}: has no CPU number. {_FIX}")
    if core is None or cells.get("online") in ("no", "n", "false"):
        return None
    mhz = re.match(r"[0-9]+", cells.get("maxmhz", ""))
    return Cpu(
        id=cpu, core=core, socket=number("socket") or 0, node=number("node"), max_mhz=float(mhz[0]) if mhz else None
    )
