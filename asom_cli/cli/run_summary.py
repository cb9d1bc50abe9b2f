"""The terminal summary of a run."""

from pathlib import Path
from typing import Any

import typer

from asom_cli.cli.console import print_stderr, print_stdout, show_table
from asom_cli.report.results import format_method_label

VERDICT_STYLES = {"supported": "green", "contradicted": "red"}


def report_check(expected_directory: Path, differences: list[str], tolerance: float, quiet: bool) -> None:
    """Print the outcome of --check, and exit with code 1 if there are `differences`."""
    if differences:
        lines = [f"These results differ from {expected_directory}:", *(f"  {line}" for line in differences)]
        print_stderr("\n".join(lines), "red")
        raise typer.Exit(1)
    if not quiet:
        print_stdout(f"The results agree with {expected_directory}, within {tolerance:g}.")


def print_run_summary(summary: dict[str, Any], output_directory: Path) -> None:
    """Print the scores, verdicts and notes of the JSON `summary`."""

    def format_cell(method: str, table: str, field: str, format_spec: str) -> str:
        value = next((row[field] for row in summary[table] if row["method"] == method), None)
        return "-" if value is None else format(value, format_spec)

    if summary["accuracy"]:
        columns = {
            "accuracy": ("accuracy", "mean", "z.3f"),
            "std": ("accuracy", "std", "z.3f"),
            "ARI": ("accuracy", "ari", "z.3f"),
            "corrected p": ("ttest", "p_corrected", ".2g"),
        }
    else:
        columns = {name: ("measures", name, "z.3f") for name in ("silhouette", "davies_bouldin", "noise")}
    columns["uncertainty"] = ("uncertainty", "mean", "z.3f")
    methods = [row["method"] for row in summary["accuracy"] or summary["uncertainty"]]
    rows = [
        [format_method_label(method, summary), *(format_cell(method, *column) for column in columns.values())]
        for method in methods
    ]
    print_stdout("")
    show_table(summary["data"]["statement"], ["method", *columns], rows)
    for verdict in summary["verdicts"]:
        print_stdout(
            f"{verdict['title']}: {verdict['verdict']}", VERDICT_STYLES.get(verdict["verdict"], "yellow")
        )
        print_stdout(f"  {verdict['conclusion']}")
    if summary["majority"]:
        print_stdout(summary["majority"])
    for sentence in summary["notes"]:
        print_stdout(sentence, "dim")
    if (output_directory / "report.html").exists():
        print_stdout(f"\nReport: {output_directory / 'report.html'}")
