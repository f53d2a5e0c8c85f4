"""Build the containers' root unless it is cached, and plan how they boot."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.runtimes.openstack import containers as library
from vcpe.runtimes.openstack.access import secrets_folder
from vcpe.runtimes.openstack.containers import Container
from vcpe.spec.host_vars import HostVars


class ActionModule(CheckModeAction):
    def perform(self, containers: list[Container], hosts: list[HostVars], packages: list[str]) -> Outcome:
        library.require_all(containers, hosts)
        folder, lacking = library.ensure_root(self.host, packages, build=not self.check_mode)
        keys = secrets_folder(next(host for host in hosts if host.is_node))
        key = "" if self.check_mode and lacking else library.ensure_login(self.host, folder, containers, keys)
        return {"changed": lacking, "rack": library.plan_rack(containers, hosts, folder, key).plain()}
