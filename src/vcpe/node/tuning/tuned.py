"""The state that tuned is in, and the one that it had before our profile."""

import re
from collections.abc import Mapping

from vcpe.errors import InputError
from vcpe.host.shell import KEPT_DIR, Host, words
from vcpe.model import Model

EARLIER = KEPT_DIR / "tuned-earlier.json"
_NAME = r"[\w/][\w./*?:@,+-]*"
# tuned would begin a new line or a comment there, or expand a variable, which can run a command.
_SYNTAX = r"[^ -~]|(^| )#|\$\{"


class Service(Model):
    profile: str
    enabled: bool
    active: bool


OURS = Service(profile="vcpe", enabled=True, active=True)


class TunedState(Model):
    now: Service
    earlier: Service | None
    folder: str
    conf: str
    script: str


def read_state(host: Host, folders: Mapping[str, str]) -> TunedState:
    """`folders` gives our profile's, by the distribution's release."""
    cases = "".join(f"{release}) folder={words(folder)};; " for release, folder in folders.items())
    scripts = {
        "folder": f'. /etc/os-release; case $VERSION_ID in {cases}esac; echo "$folder"',
        "conf": 'cat "$folder/tuned.conf" 2>/dev/null || true',
        "script": '[ ! -x "$folder/script.sh" ] || cat "$folder/script.sh"',
        "profile": "cat /etc/tuned/active_profile 2>/dev/null || true",
        "state": "systemctl show --value --property=UnitFileState,ActiveState tuned",
        "earlier": f"cat {EARLIER} 2>/dev/null || true",
    }
    found = host.sections(scripts, "read tuned's state")
    states = found["state"].split()
    now = Service(profile=found["profile"], enabled="enabled" in states, active="active" in states)
    earlier = Service.model_validate_json(found["earlier"]) if found["earlier"] else None
    return TunedState(now=now, earlier=earlier, folder=found["folder"], conf=found["conf"], script=found["script"])


def check_sections(host: str, sections: Mapping[str, Mapping[str, object]]) -> None:
    for section, settings in sections.items():
        place = f"{host}: tuned_profile_sections"
        for name in (name for name in (section, *settings) if not re.fullmatch(_NAME, name, re.ASCII)):
            raise InputError(f"{place}: {name!r} is no name of a section or a setting. Use letters, digits or a path.")
        for name, value in settings.items():
            if type(value) not in (str, int, float):
                raise InputError(f"{place}: {section}.{name} takes text, and YAML read {value}. Put it in quotes.")
            if found := re.search(_SYNTAX, str(value)):
                raise InputError(f"{place}: {section}.{name} has {found[0]!r}, which is no text to tuned. Take it out.")
