"""The `asom` command. Commands import their dependencies lazily, so that --help is fast."""

import errno
import sys
from collections.abc import Callable
from typing import Annotated
lazy from concurrent.futures import BrokenExecutor
lazy from importlib.metadata import version

import typer

from asom_cli.cli import run
from asom_cli.cli.compare import compare
from asom_cli.cli.fit import fit
from asom_cli.cli.init import init
from asom_cli.cli.predict import predict
from asom_cli.cli.refine import refine
from asom_cli.cli.tables import tables
from asom_cli.errors import InputError
lazy from asom_cli.cli.console import print_stderr
lazy from asom_cli.storage.files import DISK_FULL_ERRNOS

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(is_requested: bool) -> None:
    if is_requested:
        typer.echo(f"asom {version('asom')}")
        raise typer.Exit


@app.callback()
def asom(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Cluster data on a self-organizing map, and reproduce Olszewski's asymmetric k-means studies.

    \b
    Examples:
      asom run digits                          try it; needs no download
      asom run bow                             one of the paper's studies
      asom fit customers.xlsx --out clusters   cluster a file of your own
    """


command: Callable[..., None]
for command in (fit, refine, predict, init):
    app.command(rich_help_panel="Your own data")(command)
app.command("run", rich_help_panel="Experiments")(run.create_command("run"))
for command in (compare, tables):
    app.command(rich_help_panel="Experiments")(command)
for stage in ("fetch", "extract", "train", "cluster", "evaluate"):
    app.command(stage, rich_help_panel="One stage of an experiment")(run.create_command(stage))


def main() -> None:
    """Run the command in `sys.argv`, and convert expected errors to a message and an exit code."""
    try:
        app(prog_name="asom")
    except Exception as error:
        if not (message := _format_error(error)):
            raise
        print_stderr(f"Error: {message}", "red")
        # A missing, forbidden or wrongly typed path is a usage error (exit code 2); a full disk is not.
        usage_errors = (
            InputError | FileNotFoundError | FileExistsError | IsADirectoryError | NotADirectoryError
        )
        sys.exit(2 if isinstance(error, usage_errors | PermissionError) else 1)


def _format_error(error: Exception) -> str | None:
    """Return the message for `error`, or None for an internal error, which keeps its traceback."""
    memory_hint = "Use fewer --jobs, fewer rows or columns, a smaller map, or a machine with more memory."
    error_number = error.errno if isinstance(error, OSError) else None
    if isinstance(error, MemoryError) or error_number == errno.ENOMEM:
        detail = " ".join(str(error).split())[:200].rstrip(".")
        return f"Out of memory{f' ({detail})' if detail else ''}. {memory_hint}"
    # Dask's exception is matched by name, because Dask is optional.
    if isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker":
        return f"A worker process died, most likely because it ran out of memory. {memory_hint}"
    if error_number in DISK_FULL_ERRNOS:
        return (
            f"The disk is full ({error}). Free space in the output directory, "
            "and in the temporary directory, which TMPDIR selects."
        )
    return str(error) if isinstance(error, InputError | OSError) else None
