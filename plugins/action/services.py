"""Take a set of OpenStack's services through one step. No password is in its arguments or its outcome."""

from typing import Literal

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.runtimes.openstack import secrets
from vcpe.runtimes.openstack import services as library
from vcpe.runtimes.openstack.secrets import Secrets
from vcpe.runtimes.openstack.services import Services
from vcpe.spec.host_vars import HostVars


class ActionModule(CheckModeAction):
    def perform(
        self,
        services: Services,
        node: HostVars,
        step: Literal["claim", "configure", "start", "ready"],
        units: tuple[str, ...] = (),
    ) -> Outcome:
        """`node` is any of the cloud's, and tells where its passwords are."""
        if step == "claim":
            library.refuse_strangers(self.host, services)
            return {}
        assert node.controller
        services = library.as_clients(services, node.controller)
        known = secrets.load(node, self.read_yaml)
        if step == "configure" and self.check_mode:
            return self._configure(services, known or secrets.generate(node.controller))
        if known is None:
            raise self.host.error("the cloud has no controller yet. Run controller.yml first, or site.yml.")
        if step == "configure":
            return self._configure(services, known)
        if step == "start":
            library.start(self.host, units, known)
        else:
            library.mark_ready(self.host, services, known)
        return {"changed": True}

    def _configure(self, services: Services, known: Secrets) -> Outcome:
        files = library.differing_files(self.host, services, known)
        due = bool(files) or not library.are_ready(self.host, services, known)
        if due and not self.check_mode:
            library.configure(self.host, services, files, known)
        shown = "".join(f"--- {file.path}\n{file.content}" for file in files)
        return {"changed": due, "build": due and not self.check_mode, "diff": {"prepared": shown}}
