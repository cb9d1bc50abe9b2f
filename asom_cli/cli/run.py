"""`asom run`, and the commands that stop after one stage. They share their options."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from asom_cli.cli import run_options
from asom_cli.cli.file_options import Jobs, limit_cores
from asom_cli.errors import InputError
from asom_cli.experiment.config.packaged import list_packaged_configs
lazy from asom_cli.cli.conditions_output import ConditionsOutput
lazy from asom_cli.cli.console import print_stdout
lazy from asom_cli.cli.progress import ProgressDisplay
lazy from asom_cli.cli.run_output import RunOutput
lazy from asom_cli.cli.run_summary import report_check
lazy from asom_cli.experiment.conditions import ConditionsRun
lazy from asom_cli.experiment.config.loading import load_config
lazy from asom_cli.experiment.stages import Run, RunOptions
lazy from asom_cli.methods.external.classes import Plugin
lazy from asom_cli.numeric.threads import resolve_thread_count
lazy from asom_cli.report.study import load_libraries

COMMAND_DESCRIPTIONS = {
    "run": "Run all five stages of each config, and write its tables and report. Cached tasks are skipped.",
    "fetch": "Download a config's data.",
    "extract": "Extract the features of a config's data.",
    "train": "Count the coefficients, and train each fold's maps.",
    "cluster": "Run each method on each fold.",
    "evaluate": "Score the methods, and write the tables and report.",
}
EXAMPLES = """

\b
Examples:
  asom {0} digits
  asom {0} configs/bow.yaml --data-dir ~/data
  asom {0} ecg --set dataset.window=episodes
  asom {0} ecg --smoke
"""


def _complete_config(incomplete: str) -> list[str]:
    return [name for name in list_packaged_configs() if name.startswith(incomplete)]


def create_command(name: str) -> Callable[..., None]:
    last_stage = "evaluate" if name == "run" else name
    # The earlier stages write no results, so their help hides the output options.
    is_early_stage = last_stage != "evaluate"

    def run_configs(
        configs: Annotated[
            list[str],
            typer.Argument(
                metavar="CONFIG",
                help=f"A YAML file, or one of: {', '.join(list_packaged_configs())}.",
                autocompletion=_complete_config,
            ),
        ],
        data_dir: Annotated[
            Path, Option(envvar="ASOM_DATA_DIR", help="Raw data, in DIR/bow, DIR/ecg...")
        ] = Path("data"),
        out: Annotated[
            Path | None, Option(help="Output directory.", show_default="results/NAME", hidden=is_early_stage)
        ] = None,
        overrides: run_options.Overrides = None,
        plugins: run_options.Plugins = None,
        jobs: Jobs = None,
        scheduler: run_options.Scheduler = None,
        cache_dir: run_options.CacheDir = run_options.CACHE_DIR,
        force: run_options.Force = False,
        dry_run: Annotated[
            bool, Option("--dry-run", help="List the pending tasks without running them.")
        ] = False,
        smoke: Annotated[
            bool, Option("--smoke", help="Use small synthetic files in the study's format, and one repeat.")
        ] = False,
        quiet: run_options.Quiet = False,
        as_json: Annotated[
            bool,
            Option("--json", help="Print the summary as JSON, a line per config.", hidden=is_early_stage),
        ] = False,
        check: Annotated[
            Path | None,
            Option(metavar="DIR", help=run_options.CHECK_HELP, hidden=is_early_stage),
        ] = None,
        tolerance: Annotated[
            float,
            Option(min=0, help=run_options.TOLERANCE_HELP, hidden=is_early_stage),
        ] = run_options.TOLERANCE,
    ) -> None:
        limit_cores(jobs)

        if len(configs) > 1 and (out or check):
            raise InputError(
                f"--out and --check require a single config, got {len(configs)}. Run one at a time, or omit them."
            )
        if is_early_stage and (check or as_json):
            raise InputError(f"`asom {name}` writes no results. Use --check and --json with `asom run`.")
        loaded_plugins = tuple(map(Plugin.from_file, plugins or []))
        options = RunOptions(
            data_dir, cache_dir, resolve_thread_count(jobs or -1), force, smoke, scheduler, loaded_plugins
        )
        display = ProgressDisplay(quiet or as_json)
        # Validate every config and directory before running the first config.
        all_overrides = [*(["repeats=1"] if smoke else []), *(overrides or ())]
        loaded_configs = [load_config(config, all_overrides, loaded_plugins) for config in configs]
        outputs = [
            ConditionsOutput(ConditionsRun(config, options, display), out, check)
            if config.conditions
            else RunOutput(Run(config, options, display), out, check)
            for config in loaded_configs
        ]
        if not is_early_stage and not dry_run:
            for output in outputs:
                output.validate_directories(outputs)

        for output in outputs:
            run = output.run
            if not display.quiet:
                print_stdout(f"{run.config.name} (synthetic data)" if smoke else run.config.name, "bold")
            try:
                if dry_run:
                    run.preview_stages(last_stage)
                else:
                    run.run_stages(last_stage, None if is_early_stage else load_libraries)
                if is_early_stage or dry_run:
                    continue
                summary, differences = output.publish_results(tolerance, display)
            finally:
                display.clear_progress()
            if as_json:
                typer.echo(json.dumps(summary | ({"moved": differences} if check else {})))
            elif not quiet:
                output.print_summary(summary)
            if check:
                report_check(check, differences, tolerance, display.quiet)

    run_configs.__doc__ = COMMAND_DESCRIPTIONS[name] + EXAMPLES.format(name)
    return run_configs
