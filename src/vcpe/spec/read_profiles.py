"""Reading profiles: a campaign's, with their sweeps, a file of one, and an inventory's."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from vcpe.errors import InputError
from vcpe.spec import values
from vcpe.spec.document import Node, plain_node, read_document
from vcpe.spec.levels import Level, levels_text, limit_combinations, read_levels
from vcpe.spec.options import Form, Option, Section, any_of, listed, named, section
from vcpe.spec.profiles import KNOBS, Profile, datapaths_of, form_of, shipped_profile, shipped_profiles
from vcpe.text import suggest

_SUFFIXES = (".yml", ".yaml")

Lists = Mapping[str, Sequence[object]]  # the levels of each knob


class _Family(NamedTuple):
    """A profile as the file writes it, which a later one can build on."""

    base: Profile
    lists: Lists = {}


def sweep(base: Profile, name: str, lists: Lists) -> list[Profile]:
    """One for each combination. Those that differ only in a knob that their datapath lacks are one."""
    found: dict[object, Profile] = {}
    for chosen in itertools.product(*lists.values()):
        profile = base.derive(name, dict(zip(lists, chosen, strict=True)))
        swept = tuple(
            Level.of(knob, getattr(profile.knobs, knob), KNOBS[knob].unit)
            for knob, levels in lists.items()
            if len(levels) > 1 and profile.knobs.datapath in datapaths_of(knob)
        )
        of_sweep = {"name": f"{name} {levels_text(swept)}", "family": name, "swept": swept}
        found.setdefault(profile.knobs, profile.model_copy(update=of_sweep) if swept else profile)
    return list(found.values())


def read_lists(keys: Section, base: Profile, inherited: Lists) -> Lists:
    own = {knob: read_levels(node, form_of(knob), keys) for knob, node in keys.nodes.items() if knob in KNOBS}
    lists = {**inherited, **own}
    limit_combinations(keys.node, [len(it) for it in lists.values()])
    datapaths = lists.get("datapath", [base.knobs.datapath])
    for knob, levels in own.items():
        is_off = list(levels) == [type(base.knobs).model_fields[knob].default]
        if not is_off and not set(datapaths) & set(datapaths_of(knob)):
            wanted = " or ".join(datapaths_of(knob))
            raise keys.error(
                knob, f"does nothing on the {datapaths[0]} datapath. Set datapath: {wanted}, or remove it."
            )
    return lists


def _base(node: Node, keys: Section) -> _Family:
    return node.parsed(lambda text: keys["own profiles"].get(text.lower()) or _Family(shipped_profile(text)))


def _profiles(node: Node, outer: Section | Mapping[str, object]) -> list[Profile]:
    """A profile's file is relative to the campaign's."""
    if isinstance(node.value, str) and node.value.lower().endswith(_SUFFIXES):
        path = Path(node.file).parent / Path(node.value).expanduser()
        if not path.is_file():
            raise node.error(f'names the file "{node.value}", and there is no {path}. Correct it.')
        node = read_document(path, "the profile")
    elif isinstance(node.value, str):
        return [node.parsed(shipped_profile)]
    keys = _OWN.read(node, outer)
    if "base" not in keys.nodes and keys["name"].lower() not in shipped_profiles():
        raise node.error(f'"{keys["name"]}" has no base. Add "base:" with one of: {", ".join(shipped_profiles())}.')
    base, inherited = keys["base"] or _base(keys.nodes["name"], keys)
    family = keys["own profiles"][keys["name"].lower()] = _Family(base, read_lists(keys, base, inherited))
    found: list[Profile] = keys.nodes["name"].parsed(lambda name: sweep(base, name, family.lists))
    return found


def inventory_profile(given: object) -> Profile:
    """A shipped name, or a mapping with a base and the knobs that differ. A ValueError's text follows its name."""
    if not isinstance(given, dict):
        return shipped_profile(str(given))
    if "base" not in given:
        raise ValueError(f'has no base. Add "base:" with one of: {", ".join(shipped_profiles())}.')
    for key in given.keys() - {"name", "base", *KNOBS}:
        raise ValueError(f'"{key}" is no knob. {suggest(str(key), KNOBS)}')
    unset = [name for name, it in given.items() if it is None and name in ("pmd_count", "queue_size")]
    own = {"name": shipped_profile(str(given["base"])).name} | {key: given[key] for key in given if key not in unset}
    try:
        profile, *others = _profiles(plain_node(own, "profile"), {"own profiles": {}})
    except InputError as error:
        raise ValueError(str(error)) from None
    if others:
        raise ValueError(f"{profile.swept[0].axis} is a list, and a host has one profile. Give it one value.")
    return profile


_SHIPPED = values.words(*shipped_profiles()).schema
KNOB_OPTIONS = {name: Option(listed(form_of(name)), knob.description) for name, knob in KNOBS.items()}
_OWN = section(
    {
        "name": Option(values.NAME, "Its name in the report.", required=True),
        "base": Option(
            Form(any_of(_SHIPPED, values.ANY_TEXT), _base), "A shipped profile, or an earlier one of the file."
        ),
        **KNOB_OPTIONS,
    }
)
_FILE = values.pattern(values.any_case(r".*\.ya?ml"), "profile.yml")
PROFILES = named(Form(any_of(_SHIPPED, _FILE, _OWN.schema), _profiles))
