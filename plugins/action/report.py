"""Write a run's summary and reports."""

from pathlib import Path

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.errors import GateError, InputError
from vcpe.store.folder import load_run
from vcpe.wan.reporting import report_of


class ActionModule(LabAction):
    def perform(self, folder: str, require_complete: bool, strict: bool) -> Outcome:
        if not folder:
            raise InputError("No run folder is named. Add -e report_folder=RUN_DIR.")
        # Here, so that only this worker loads SciPy and Matplotlib, and not the playbook that runs the trials.
        from vcpe.report import build

        report = report_of(load_run(path := Path(folder)))
        build.write_files(report, path)
        try:
            build.require_sound(report.run, report.summary, require_complete, strict)
        except GateError as error:
            raise type(error)(f"{error}\nReport: {build.page_path(path)}") from None
        found = [line.text for line in report.first_screen]
        return {"changed": True, "lines": [*found, *report.summary.caveats, f"Report: {build.page_path(path)}"]}
