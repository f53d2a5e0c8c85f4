"""The files that ship with the package: the collection, and the data and manuals in it."""

from pathlib import Path

from vcpe.errors import InputError

COLLECTION = Path(__file__).parent.parent / "ansible_collections" / "vcpe" / "lab"
# A wheel has copies in the collection, at the same paths as a checkout has at its top.
_CHECKOUT = COLLECTION.parents[3]
_ROOT = _CHECKOUT if COLLECTION.parents[2].name == "src" and (_CHECKOUT / "galaxy.yml").exists() else COLLECTION


def resource(relative: str) -> Path:
    return (_ROOT / relative).resolve()


def manual(page: str) -> Path:
    return resource(f"docs/{page}.md")


def shipped_campaigns() -> dict[str, Path]:
    return {path.stem: path for path in resource("benchmarks/campaigns").glob("*.yml")}


def shipped_inventories() -> dict[str, Path]:
    return {path.name: path for path in resource("inventories").iterdir() if path.is_dir()}


def find_campaign(name_or_path: str) -> Path:
    shipped, path = shipped_campaigns(), Path(name_or_path).expanduser()
    if path.is_file() or (name_or_path and (path / "run.json").is_file()):
        return path
    if name_or_path.lower() in shipped:
        return shipped[name_or_path.lower()]
    raise _not_found("campaign", name_or_path, shipped)


def find_inventory(name_or_path: str) -> Path:
    """A shipped name wins over a folder of that name: `local` means the same in every folder."""
    shipped, path = shipped_inventories(), Path(name_or_path).expanduser()
    if name_or_path in shipped:
        return shipped[name_or_path]
    if name_or_path and path.exists():
        return path.resolve()
    raise _not_found("inventory", name_or_path, shipped)


def _not_found(what: str, name: str, shipped: dict[str, Path]) -> InputError:
    return InputError(f"{name}: no such {what}. Give a path, or one of: {', '.join(sorted(shipped))}.")
