"""Reserve a host of an existing cloud for this lab, or refuse one that another lab has."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.runtimes.openstack import api, reservation
from vcpe.spec.host_vars import HostVars


class ActionModule(LabAction):
    def perform(self, node: HostVars, lab: reservation.Holder) -> Outcome:
        cloud = api.connect(node)
        return {"changed": cloud.despite_outages(lambda: reservation.take(cloud, lab))}
