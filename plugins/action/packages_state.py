"""Find which packages are missing, and which services start at boot."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.lab import boot_links
from vcpe.lab.host import words


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, names: list[str]) -> Outcome:
        query = words("dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package}\\n", *names)
        lines = self.host.attempt(query).stdout.splitlines()
        return {
            "missing": [name for name in names if f"installed {name}" not in lines],
            "boot_links": boot_links.list_links(self.host),
        }
