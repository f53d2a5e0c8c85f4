"""Wait until the cloud's API shows that a controller or a compute node serves."""

from typing import Literal

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.errors import LabError
from vcpe.runtimes.openstack import api, catalog, readiness, secrets, services
from vcpe.spec.host_vars import HostVars


class ActionModule(LabAction):
    def perform(self, node: HostVars, goal: Literal["catalog", "apis", "node"], units: list[str]) -> Outcome:
        known = secrets.load(node, self.read_yaml)
        assert known
        try:
            cloud = api.connect(node, readiness.START_TIMEOUT_S if goal == "catalog" else 0)
            if goal == "catalog":
                catalog.register(cloud, known)
            else:
                (readiness.await_apis if goal == "apis" else readiness.await_node)(cloud)
        except LabError as error:
            raise LabError(f"{error}{services.log_tails(self.host, units, known)}") from None
        return {"changed": goal == "catalog"}
