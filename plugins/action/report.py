"""Write a run's summary and reports."""

from pathlib import Path

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.errors import GateError
from vcpe.store.folder import load_run


class ActionModule(LabAction):
    def perform(self, folder: Path, require_complete: bool) -> Outcome:
        # Here, so that only this worker loads SciPy and Matplotlib, and not the playbook that runs the trials.
        from vcpe.report import build, verdicts

        run = load_run(folder)
        summary = build.write_reports(run)
        if require_complete:
            build.require_every_cell(run, summary)
        try:
            build.require_gates(summary)
        except GateError as error:
            raise GateError(f"{error}\nReport: {build.page_path(run)}") from None
        found = [*verdicts.headlines(run.record.campaign, summary), *filter(None, [verdicts.gates_text(summary)])]
        lines = [*found, *summary.caveats, f"Report: {build.page_path(run)}"]
        return {"changed": True, "lines": lines}
