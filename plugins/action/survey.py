"""Read a host's facts and ports, check its variables, and plan its CPUs."""

from typing import Any

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.lab.declared import declare, misspellings
from vcpe.lab.survey import take_survey


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, variables: list[dict[str, Any]], names: tuple[str, ...] = ()) -> Outcome:
        """`variables` are those of every host in the play. `names` are this host's, to be checked for misspellings."""
        hosts = [declare(given) for given in variables]
        survey = take_survey(self.host, hosts)
        doubts = misspellings(names)
        notice = self.announce("\n".join(f"{self.host.name}: {doubt}" for doubt in doubts)) if doubts else {}
        return {"survey": survey.plain(), "hosts": [host.plain() for host in hosts], "misspellings": doubts, **notice}
