"""Compare GRUB's menu with our entry's stamp. With no stamp, it is to have nothing of ours."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.host.shell import words


class ActionModule(CheckModeAction):
    def perform(self, menu: str, stamp: str, must_hold: bool = False) -> Outcome:
        holds = self.host.succeeds(
            words("grep", "-qsxF", stamp, menu) if stamp else f"! grep -qs 45_vcpe {words(menu)}"
        )
        if must_hold and not (holds or self.check_mode):
            raise self.host.error(f"{menu} is still stale. Run update-grub, and see which kernels it finds.")
        return {"changed": not holds}
