"""Compare a host's GRUB and its running kernel with those asked for, and refuse what it cannot boot."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.errors import InputError
from vcpe.host.control_machine import is_control_machine
from vcpe.host.facts import read_facts
from vcpe.host.shell import words
from vcpe.node.tuning import boot, needs


class ActionModule(CheckModeAction):
    def perform(
        self, parameters: list[str], realtime: bool | None, reboot_ok: bool, script: str, packages: dict[str, str]
    ) -> Outcome:
        """`packages` are the real-time kernels, by distribution and architecture."""
        needs.require(self.host, systemd=False)
        facts, loader = read_facts(self.host), boot.read_loader(self.host)
        boot.check_parameters(self.host.name, parameters, loader)
        wanted = boot.planned(facts.realtime if realtime is None and parameters else realtime, parameters, loader)
        if cause := boot.refusal(wanted, loader, facts):
            raise InputError(f"{self.host.name}: {cause}")
        package = packages.get(system := f"{facts.distribution_id} {facts.architecture}")
        if realtime and not (package or loader.realtime_installed):
            raise InputError(f"{self.host.name}: no real-time kernel is known for {system}. Install one first.")
        due = not boot.is_running(wanted, facts)
        if due and reboot_ok:
            is_control_machine(self.host)  # which refuses, before any change, a host that it cannot tell
        elif due:
            self.announce(f"{self.host.name}: the kernel and its parameters take effect at the next reboot.")
        return {
            "boot": wanted.plain(),
            "entry": boot.needs_entry(wanted, loader),
            "script": self.host.attempt(f"[ -x {words(script)} ] && cat {words(script)}").stdout,
            "packages": [package] if realtime and package else [],
            "reboot": due and reboot_ok,
            "reboot_required": due and not reboot_ok,
        }
