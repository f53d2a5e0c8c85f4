"""The links that make services start at boot, so that those an install added can be taken away."""

import re
from collections.abc import Collection

from vcpe.host.shell import Host, words


def list_links(host: Host) -> list[str]:
    script = (
        "for link in /etc/systemd/system/*.wants/* /etc/systemd/system/*.requires/* /etc/rc[S2-5].d/S*; do\n"
        '  [ ! -L "$link" ] || echo "$link"\n'
        "done"
    )
    return host.output(script, "list the services that start at boot").splitlines()


def disable_script(added: Collection[str]) -> str:
    """Removing a unit's links is all that `systemctl disable` does, and needs no running systemd."""
    init_scripts = {match[1] for link in added if (match := re.fullmatch(r"/etc/rc.\.d/S\d\d(.+)", link))}
    unit_links = [link for link in added if link.startswith("/etc/systemd/")]
    disable_init_scripts = [words("update-rc.d", name, "disable") for name in sorted(init_scripts)]
    return "\n".join([words("rm", "-f", *unit_links), *disable_init_scripts])
