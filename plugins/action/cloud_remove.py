"""Remove a node's chain from its cloud, or all that we made there for it."""

from typing import Literal

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.host import parts
from vcpe.runtimes.openstack import api, owned, refusals, reservation, secrets, services
from vcpe.runtimes.openstack.access import own_certificate_file, own_clouds_file
from vcpe.spec.host_vars import HostVars


class ActionModule(LabAction):
    def perform(
        self,
        node: HostVars,
        what: Literal["chain", "all"],
        lab: reservation.Holder | None = None,
        controller_built: bool = False,
        ends_run: bool = False,
    ) -> Outcome:
        """With `ends_run`, it cleans up after the run that started the lab. `lab` is for an existing cloud."""
        if not node.cloud:
            # Nothing is made for a node before it joins. One that was installed anew has forgotten that it did.
            if not (controller_built or services.are_ours(self.host, services.NODE)):
                return {}
            refusals.check_controller(node)
            # That run was refused, and made nothing.
            if ends_run and not secrets.are_at_hand(node):
                return {}
            secrets.require(node)
            if not (own_clouds_file(node).exists() and own_certificate_file(node).exists()):
                secrets.ensure(node, self.read_yaml)
        cloud = api.connect(node)
        if lab and (refusal := reservation.rival(cloud, lab)):
            if ends_run:
                return {}
            raise cloud.error(refusal)
        if what == "all":
            return {"changed": owned.remove_all(cloud) | bool(lab and reservation.release(cloud, lab))}
        detached = not node.is_foreign and parts.clear(self.host, "chain")
        return {"changed": owned.remove_chain(cloud) or detached}
