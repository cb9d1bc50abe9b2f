"""`asom fit`: cluster an input file, and write the labels, a model and a report."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from asom_cli.cli import file_options as shared
from asom_cli.cli.fit_summary import JsonOption, print_fit_details, print_result, show_spinner_unless_quiet
lazy from asom_cli.experiment.config.yaml_text import parse_setting
lazy from asom_cli.segmentation import pipeline
lazy from asom_cli.segmentation.destination import check_destination
lazy from asom_cli.storage.files import OutputDirectory


@shared.with_file_options
def fit(
    context: typer.Context,
    file: shared.File,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="The output directory.", show_default="results/NAME-clusters"),
    ] = None,
    clusters: Annotated[
        int | None, Option(min=1, metavar="K", help="The number of clusters.", show_default="chosen")
    ] = None,
    method: Annotated[str, Option(metavar="NAME", help="Such as kmeans, som+gmm or asom+akmeans.")] = "auto",
    map_shape: Annotated[
        str | None, Option("--map", metavar="ROWSxCOLS", help="The shape of the SOM.", show_default="chosen")
    ] = None,
    tau: Annotated[
        float | None, Option(help="The asymmetric methods' radius, after scaling.", show_default="chosen")
    ] = None,
    coefficients: Annotated[
        str | None, Option(metavar="COLUMN", help="Your own asymmetric coefficients, instead of --tau.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option(
            "--set", metavar="KEY=VALUE", help="A hyperparameter of the method or the SOM: som.epochs=50."
        ),
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="The random seed.")] = 0,
    jobs: shared.Jobs = None,
    quiet: shared.Quiet = False,
    as_json: JsonOption = False,
    replace: Annotated[bool, Option("--replace", help="Overwrite a result that has been refined.")] = False,
) -> None:
    """Cluster a file, and write the labels, tables, a model and a report.

    \b
    Examples:
      asom fit customers.xlsx --out clusters/
      asom fit wines.csv --id bottle --label cultivar --clusters 3
      asom fit letters/ --method asom+akmeans --map 20x20
    """
    shared.limit_cores(jobs)

    default_directory = Path("results", f"{file.resolve().stem}-clusters")
    output = OutputDirectory(out or default_directory, "fit", file, is_default=out is None)
    check_destination(output, [], replace)
    with show_spinner_unless_quiet(f"Clustering {file}", quiet):
        result = pipeline.fit(
            file,
            clusters=clusters,
            method=method,
            map=map_shape,
            tau=tau,
            coefficients=coefficients,
            set=dict(parse_setting(setting, "som.epochs=50") for setting in settings or []),
            seed=seed,
            jobs=jobs,
            **shared.build_file_options(context).model_dump(exclude_defaults=True),
        )
        backup_paths = result.publish(output, replace, allow_other_dataset=True)
    print_result(result.summary, output.path, backup_paths, as_json, None if quiet else print_fit_details)
