"""Making tuned run our profile, and putting it back as it was."""

from vcpe.host.shell import KEPT_DIR, Host, words
from vcpe.model import Model

PROFILE = "vcpe"
_EARLIER = KEPT_DIR / "tuned-earlier.json"


class Service(Model):
    profile: str
    enabled: bool
    active: bool


_OURS = Service(profile=PROFILE, enabled=True, active=True)


def _read(host: Host) -> tuple[Service, Service | None]:
    scripts = {
        "profile": "cat /etc/tuned/active_profile 2>/dev/null || true",
        "state": "systemctl show --value --property=UnitFileState,ActiveState tuned",
        "earlier": f"cat {_EARLIER} 2>/dev/null || true",
    }
    found = host.sections(scripts, "read tuned's state")
    states = found["state"].split()
    now = Service(profile=found["profile"], enabled="enabled" in states, active="active" in states)
    return now, Service.model_validate_json(found["earlier"]) if found["earlier"] else None


def activate(host: Host, reload: bool, act: bool) -> bool:
    now, earlier = _read(host)
    due = reload or now != _OURS
    if due and act:
        if earlier is None:
            host.write(_EARLIER, now.model_dump_json())
        _become(host, _OURS)
    return due


def restore(host: Host, act: bool) -> bool:
    _, earlier = _read(host)
    if earlier and act:
        _become(host, earlier)
        host.output(words("rm", _EARLIER), f"remove {_EARLIER}")
    return earlier is not None


def _become(host: Host, wanted: Service) -> None:
    """tuned rolls a profile's settings back as it leaves it, but only while it runs."""
    profile = ["profile", *wanted.profile.split()] if wanted.profile else ["off"]
    script = [
        "systemctl start tuned",
        words("tuned-adm", *profile),
        words("systemctl", "--quiet", "enable" if wanted.enabled else "disable", "tuned"),
        *([] if wanted.active else ["systemctl stop tuned"]),
    ]
    host.output("\n".join(script), f"switch tuned to {wanted.profile or 'no profile'}", 600)
