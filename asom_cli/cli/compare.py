"""`asom compare`: the same methods on many labelled files, ranked."""

import json
import tempfile
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from asom_cli.cli import run_options
from asom_cli.cli.file_options import Jobs, limit_cores
from asom_cli.errors import InputError
lazy from asom_cli.cli.console import print_stderr, print_stdout, show_table
lazy from asom_cli.cli.progress import ProgressDisplay
lazy from asom_cli.cli.run_summary import report_check
lazy from asom_cli.experiment.comparison import Comparison
lazy from asom_cli.experiment.config.loading import load_comparison_config
lazy from asom_cli.experiment.stages import RunOptions
lazy from asom_cli.methods.external.classes import Plugin
lazy from asom_cli.numeric.threads import resolve_thread_count
lazy from asom_cli.report.check import compare_tables, read_stored_tables
lazy from asom_cli.report.comparison.outputs import summarise_comparison, write_comparison_report
lazy from asom_cli.storage.files import OutputDirectory

OUTPUT_FILES = [
    *("scores.csv", "references.csv", "tuning.csv", "ranks.csv", "tests.csv", "intervals.csv"),
    *("config.yaml", "manifest.json", "report.html"),
]


def compare(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Labelled files or directories, as `asom fit` reads them."),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="Output directory.")] = Path("results/comparison"),
    label: Annotated[str | None, Option(metavar="COLUMN", help="The tables' column of classes.")] = None,
    coefficients: Annotated[
        str | None, Option(metavar="COLUMN", help="The tables' column of asymmetric coefficients.")
    ] = None,
    config: Annotated[
        str | None,
        Option(
            "--config",
            metavar="CONFIG",
            help="The methods and their settings.",
            show_default="the paper's, and auto",
        ),
    ] = None,
    plugins: run_options.Plugins = None,
    overrides: run_options.Overrides = None,
    rank_by: Annotated[Literal["ari", "accuracy", "nmi"], Option(help="The score to rank by.")] = "ari",
    jobs: Jobs = None,
    scheduler: run_options.Scheduler = None,
    cache_dir: run_options.CacheDir = run_options.CACHE_DIR,
    force: run_options.Force = False,
    quiet: run_options.Quiet = False,
    as_json: Annotated[bool, Option("--json", help="Print the summary as JSON.")] = False,
    check: Annotated[Path | None, Option(metavar="DIR", help=run_options.CHECK_HELP)] = None,
    tolerance: Annotated[float, Option(min=0, help=run_options.TOLERANCE_HELP)] = run_options.TOLERANCE,
) -> None:
    """Rank methods over many data sets: scores, mean ranks, significance tests and a diagram.

    If a data set fails, the others are still scored and written, and the exit code is 1.

    \b
    Examples:
      asom compare data/*.csv --label class --out ranking
      asom compare data/*.csv --label class --plugin mine.py --out ranking
      asom compare data/*.csv --label class --out current --check ranking
    """
    limit_cores(jobs)
    loaded_plugins = tuple(map(Plugin.from_file, plugins or []))
    options = RunOptions(
        Path(),
        cache_dir,
        resolve_thread_count(jobs or -1),
        force,
        scheduler=scheduler,
        plugins=loaded_plugins,
    )
    comparison = Comparison(
        load_comparison_config(config, label, overrides or (), loaded_plugins, coefficients), files, options
    )
    output_directory = OutputDirectory(out, "compare")
    display = ProgressDisplay(quiet or as_json, show_stages=False)
    output_directory.check_destination(OUTPUT_FILES)
    if overwritten_inputs := {path.resolve() for path in files} & {
        (out / name).resolve() for name in OUTPUT_FILES
    }:
        raise InputError(
            f"{min(overwritten_inputs)} would be replaced by the results. Set --out to another directory."
        )
    if check:
        read_stored_tables(check, "compare")

    def report_dataset(name: str, error_message: str | None) -> None:
        display.clear_progress()
        if error_message:
            print_stderr(f"{name} failed, and is excluded. {error_message}", "yellow")
        elif not display.quiet:
            print_stdout(f"  scored   {name}")

    try:
        comparison.score_datasets(display, report_dataset)
    finally:
        display.clear_progress()
    with tempfile.TemporaryDirectory() as staging_directory:
        comparison.write_results(Path(staging_directory), rank_by)
        ranking = write_comparison_report(Path(staging_directory))
        differences = compare_tables(Path(staging_directory), check, tolerance, "compare") if check else []
        # --check must not replace the expected tables, or it would pass on the next run.
        if not check or check.resolve() != out.resolve():
            for backup_path in output_directory.publish(Path(staging_directory)):
                print_stderr(f"An edited file was backed up as {backup_path}")
    if as_json:
        typer.echo(json.dumps(summarise_comparison(ranking) | ({"moved": differences} if check else {})))
    elif not quiet:
        table = ranking.build_rank_table()
        show_table(f"\n{ranking.design}", table.header, table.rows)
        print_stdout("\n".join(ranking.findings))
        print_stdout(f"\nReport: {out / 'report.html'}")
    if check:
        report_check(check, differences, tolerance, display.quiet)
    if comparison.failures:
        raise typer.Exit(1)
