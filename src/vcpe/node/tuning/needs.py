"""What a public role needs of a host, whatever it is asked to do."""

from vcpe.errors import InputError
from vcpe.host.shell import Host
from vcpe.text import listed

_TESTS = {
    "root (become: true)": '[ "$(id -u)" = 0 ]',
    "Debian": "grep -qsE '^ID(_LIKE)?=.*debian' /etc/os-release",
    "systemd": "[ -d /run/systemd/system ]",
}


def require(host: Host, systemd: bool) -> None:
    scripts = {need: f"{test} || echo lacking" for need, test in _TESTS.items() if systemd or need != "systemd"}
    if lacking := [need for need, said in host.sections(scripts, "check the host").items() if said]:
        raise InputError(f"{host.name}: this role needs {listed(lacking)}, which it lacks here. Nothing was changed.")
