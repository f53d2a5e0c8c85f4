"""Find which packages are missing, and which services start at boot."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.errors import InputError
from vcpe.host import boot_links
from vcpe.host.shell import words
from vcpe.text import listed


class ActionModule(CheckModeAction):
    def perform(self, names: list[str]) -> Outcome:
        """A name may be "this | that". Either then does, and the first is the one to install."""
        choices = [name.split(" | ") for name in names]
        every = [name for choice in choices for name in choice]
        query = words("dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package}\\n", *every)
        if (found := self.host.attempt(query)).code == 127:
            raise InputError(f"{self.host.name}: has no dpkg, and these are Debian's packages. Use a host with Debian.")
        lines = found.stdout.splitlines()
        missing = [choice[0] for choice in choices if not any(f"installed {name}" in lines for name in choice)]
        outcome: Outcome = {
            "changed": self.check_mode and bool(missing),
            "diff": {"prepared": f"install {', '.join(missing)}"} if missing else {},
            "missing": missing,
            "boot_links": boot_links.list_links(self.host) if missing else [],
        }
        if missing and not self.check_mode:
            outcome["notice"] = f"{self.host.name}: installing {listed(missing)}. This takes a few minutes, once."
        return outcome
