"""`asom init`: a commented config that compares the methods on a user's file."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from asom_cli.cli import file_options as shared
from asom_cli.errors import InputError
lazy from asom_cli.cli.console import print_stdout
lazy from asom_cli.experiment.config.starter import format_starter_config
lazy from asom_cli.preprocessing.inputs import load_dataset


@shared.with_file_options
def init(
    context: typer.Context,
    file: shared.File,
    out: Annotated[
        Path | None, typer.Option(metavar="CONFIG", help="The file to write.", show_default="NAME.yaml")
    ] = None,
) -> None:
    """Write a commented config that compares the methods on a file of your own.

    With a label the methods are scored by accuracy; without one, by internal measures.

    \b
    Examples:
      asom init wines.csv --label cultivar
      asom run wines.yaml
    """

    config_path = out or Path(f"{file.resolve().stem}.yaml")
    if config_path.exists() or config_path.is_symlink():
        raise InputError(f"{config_path} already exists. Set --out to another file.")
    options = shared.build_file_options(context)
    dataset = load_dataset(file, options)
    text = format_starter_config(file, config_path.parent, options, dataset)
    config_path.parent.mkdir(parents=True, exist_ok=True)
    with config_path.open("x", encoding="utf-8") as config:
        config.write(text)
    class_summary = (
        f"{len(dataset.class_names)} classes"
        if dataset.class_names
        else "no label, so internal measures only"
    )
    print_stdout(
        f"Wrote {config_path}: {len(dataset.ids):,} samples, {len(dataset.feature_names):,} features, {class_summary}."
    )
    print_stdout(f"Next: asom run {shlex.quote(str(config_path))}")
