"""`asom tables`: the paper's tables, figures and the verdict, from finished runs."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

lazy from asom_cli.cli.console import print_stdout
lazy from asom_cli.report.paper.outputs import write_paper_outputs
lazy from asom_cli.storage.files import OutputDirectory


def tables(
    results: Annotated[Path, typer.Argument(help="The directory that contains the studies' results.")] = Path(
        "results"
    ),
) -> None:
    """Write the paper's Tables 1-8, Figures 1-2 and the verdict, from the four studies' results.

    \b
    Example:
      asom run bow power piano ecg && asom tables results
    """

    with tempfile.TemporaryDirectory() as staging_directory:
        write_paper_outputs(results, Path(staging_directory))
        for backup_path in OutputDirectory(results, "tables").publish(Path(staging_directory)):
            print_stdout(f"An edited file was backed up as {backup_path}")
    print_stdout(f"The verdict is in {results / 'README.md'}")
