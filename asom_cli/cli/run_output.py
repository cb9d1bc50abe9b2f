"""The output of a run: publishing its result files, and comparing them with stored ones."""

import json
import tempfile
from pathlib import Path
from typing import Any, Self

from asom_cli.cli.console import print_stderr
from asom_cli.cli.progress import ProgressDisplay
from asom_cli.cli.run_summary import print_run_summary
from asom_cli.errors import InputError
from asom_cli.experiment.predictions import write_predictions
from asom_cli.experiment.results import compute_results_key, write_results
from asom_cli.experiment.stages import Run
from asom_cli.report.check import compare_tables, read_stored_tables
from asom_cli.report.study import write_study_report
from asom_cli.report.summary import summarise_study
from asom_cli.storage.files import OutputDirectory
from asom_cli.studies.user_file import UserFile


class RunOutput:
    """The output directory of `run`. `expected_directory` is the value of --check."""

    required_files: tuple[str, ...] = ("folds.csv", "config.yaml", "manifest.json", "report.html")

    def __init__(self, run: Run, output_path: Path | None, expected_directory: Path | None) -> None:
        self.run, self.expected_directory = run, expected_directory
        name, dataset = run.config.name, run.config.dataset
        default_path = Path("results", f"{name}-smoke" if run.options.smoke else name)
        source = dataset.path if isinstance(dataset, UserFile) else dataset.kind
        self.directory = OutputDirectory(
            output_path or default_path, "run", source, is_default=output_path is None
        )

    def validate_directories(self, all_outputs: list[Self]) -> None:
        """Raise InputError, before any computation, if the results could not be published or compared."""
        self.directory.check_destination(list(self.required_files))
        if sum(output.directory.path == self.directory.path for output in all_outputs) > 1:
            raise InputError(f"Two configs would write to {self.directory.path}. Give each a unique `name`.")
        if self.run.options.smoke and self._read_manifest().get("data", {}).get("synthetic") is False:
            raise InputError(
                f"{self.directory.path} contains results of real data. Use another --out with --smoke."
            )
        if self.expected_directory:
            read_stored_tables(self.expected_directory)

    def publish_results(self, tolerance: float, display: ProgressDisplay) -> tuple[dict[str, Any], list[str]]:
        """Write the results. Return their JSON summary, and their differences from the expected tables."""
        expected_directory = self.expected_directory
        is_current = (
            self._read_manifest().get("key") == self._compute_results_key() and self.directory.is_intact()
        )
        if is_current and not self.run.options.force and not expected_directory:
            display.report_stage("evaluate", "tables and report: up to date")
            return self._read_summary(), []
        display.report_progress("tables and report", 0, None)
        with tempfile.TemporaryDirectory() as temporary_directory:
            staging_directory = Path(temporary_directory)
            summary = self._write_files(staging_directory)
            differences = (
                compare_tables(staging_directory, expected_directory, tolerance) if expected_directory else []
            )
            display.clear_progress()
            # --check must not replace the expected tables, or it would pass on the next run.
            if not expected_directory or expected_directory.resolve() != self.directory.path.resolve():
                for backup_path in self.directory.publish(staging_directory):
                    print_stderr(f"An edited file was backed up as {backup_path}")
            return summary, differences

    def print_summary(self, summary: dict[str, Any]) -> None:
        print_run_summary(summary, self.directory.path)

    def _compute_results_key(self) -> str:
        return compute_results_key(self.run)

    def _read_summary(self) -> dict[str, Any]:
        return summarise_study(self.directory.path)

    def _write_files(self, staging_directory: Path) -> dict[str, Any]:
        """Write all result files and the report, and return the JSON summary."""
        write_results(self.run, staging_directory, self.directory.path)
        summary: dict[str, Any] = {}

        def write_predictions_and_summary() -> None:
            write_predictions(self.run, staging_directory / "predictions.parquet")
            summary.update(summarise_study(staging_directory))

        write_study_report(staging_directory, self.run.options.jobs, write_predictions_and_summary)
        return summary

    def _read_manifest(self) -> dict[str, Any]:
        try:
            return json.loads((self.directory.path / "manifest.json").read_bytes())
        except OSError, ValueError:
            return {}
