"""The output of a run with a `conditions` section."""

from pathlib import Path
from typing import Any, override

from asom_cli.cli.console import print_stdout, show_table
from asom_cli.cli.run_output import RunOutput
from asom_cli.experiment.conditions import ConditionsRun
from asom_cli.report.conditions.effects import ConditionsStudy
from asom_cli.report.conditions.outputs import summarise_conditions, write_conditions_report
from asom_cli.report.conditions.tables import build_overview_table, build_prediction_table


class ConditionsOutput(RunOutput):
    run: ConditionsRun
    required_files = ("scores.csv", "means.csv", "effects.csv", "config.yaml", "manifest.json", "report.html")

    @override
    def print_summary(self, summary: dict[str, Any]) -> None:
        print_stdout(f"\n{summary['data']['statement']}\n")
        # Under --check, the directory may hold the expected tables instead of this run's.
        if self._read_manifest().get("key") != self._compute_results_key():
            return
        study = ConditionsStudy(self.directory.path)
        table = build_prediction_table(study) if study.design.predictions else build_overview_table(study)
        show_table(table.title, table.header, table.rows)
        print_stdout(f"Report: {self.directory.path / 'report.html'}")

    @override
    def _compute_results_key(self) -> str:
        return self.run.compute_results_key()

    @override
    def _read_summary(self) -> dict[str, Any]:
        return summarise_conditions(ConditionsStudy(self.directory.path))

    @override
    def _write_files(self, staging_directory: Path) -> dict[str, Any]:
        self.run.write_results(staging_directory, self.directory.path)
        return summarise_conditions(write_conditions_report(staging_directory))
