"""Compare tuned's state with the one asked for, refuse what it would misread, and note the state to go back to."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.node.tuning import needs, tuned


class ActionModule(CheckModeAction):
    def perform(
        self, sections: dict[str, dict[str, object]], script: str, reload: bool, folders: dict[str, str]
    ) -> Outcome:
        tuned.check_sections(self.host.name, sections)
        needs.require(self.host, systemd=True)
        state, ours = tuned.read_state(self.host, folders), bool(sections or script)
        if ours and not (state.earlier or self.check_mode):
            self.host.write(tuned.EARLIER, state.now.model_dump_json())
        wanted = tuned.OURS if ours else state.earlier or state.now
        due = state.now != wanted or (ours and reload)
        return state.plain() | {"changed": due, "ours": ours, "wanted": wanted.plain(), "record": str(tuned.EARLIER)}
