"""`asom predict`: assign new rows to the clusters of a model of `asom fit`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from asom_cli.cli import file_options as shared
lazy from asom_cli.cli.console import print_stderr
lazy from asom_cli.segmentation.csv_files import write_arrow_csv
lazy from asom_cli.segmentation.model import SegmentationModel


@shared.with_reading_options
def predict(
    context: typer.Context,
    model: Annotated[
        Path, typer.Argument(metavar="MODEL", help="The model.npz of `asom fit`, or its directory.")
    ],
    file: shared.File,
    jobs: shared.Jobs = None,
    quiet: shared.Quiet = False,
) -> None:
    """Assign new rows to clusters, and print each one's cluster, name and confidence as CSV.

    Columns are matched by name. The column `far` flags outliers.

    \b
    Examples:
      asom predict clusters/model.npz new-customers.csv
      asom predict clusters/ new.xlsx --id customer > predictions.csv
    """
    shared.limit_cores(jobs)

    fitted_model = SegmentationModel.load(model)
    fitted_model.set_n_jobs(jobs or -1)
    table, warnings = fitted_model.predict(file, shared.build_file_options(context))
    write_arrow_csv(sys.stdout.buffer, table)
    sys.stdout.buffer.flush()
    if warnings and not quiet:
        print_stderr("\n".join(warnings))
