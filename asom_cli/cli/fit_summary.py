"""The terminal output of `asom fit` and `asom refine`, and their shared options."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from asom_cli.errors import format_name_list
lazy from asom_cli.cli.console import print_stderr, print_stdout, show_spinner, show_table

MAX_PRINTED_ITEMS = 30

JsonOption = Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")]

type Manifest = dict[str, Any]


def show_spinner_unless_quiet(text: str, quiet: bool) -> AbstractContextManager[None]:
    return nullcontext() if quiet else show_spinner(text)


def print_result(
    manifest: Manifest,
    output_directory: Path,
    backup_paths: list[Path],
    as_json: bool,
    print_details: Callable[[Manifest], None] | None,
) -> None:
    """Print `manifest` as JSON or, if `print_details` is given, as text. `backup_paths` go to standard error."""
    for path in backup_paths:
        print_stderr(f"An edited file was backed up as {path}")
    if as_json:
        typer.echo(json.dumps(manifest))
    elif print_details:
        headline, *sentences = manifest["trust"]
        print_stdout(headline, "bold")
        print_stdout("".join(f"{sentence}\n" for sentence in sentences))
        print_details(manifest)
        print_stdout(
            f"\nLabels: {output_directory / 'labels.csv'}"
            f"\nModel:  {output_directory / 'model.npz'}"
            f"\nReport: {output_directory / 'report.html'}"
        )


def print_fit_details(manifest: Manifest) -> None:
    title = f"{manifest['name']}: {manifest['objects']:,} samples, {manifest['features']:,} features"
    if manifest["columns"]:
        show_table(title, ["column", "treatment", "reason"], _group_columns_by_role(manifest["columns"]))
    else:
        print_stdout(title, "bold")
    for topic, choice in manifest["choices"].items():
        print_stdout(f"{topic + ':':<9} {choice}")
    sizes = format_name_list((f"{cluster_size:,}" for cluster_size in manifest["sizes"]), MAX_PRINTED_ITEMS)
    print_stdout(
        f"Sizes:    {sizes}; noise {manifest['noise']:,}" if manifest["noise"] else f"Sizes:    {sizes}"
    )
    cluster_counts = [alternative["clusters"] for alternative in manifest["alternatives"]]
    if other_counts := [str(count) for count in cluster_counts if count != manifest["clusters"]]:
        print_stdout(f"Other k:  {', '.join(other_counts)} (see the report, then `asom refine --clusters K`)")
    _print_scores(manifest)
    for sentence in manifest["notes"]:
        print_stdout(sentence, "dim")


def print_refine_details(manifest: Manifest, parent_clusters: list[list[int]], old_names: list[str]) -> None:
    """Print the refined clusters. `parent_clusters` lists for each the old clusters that its rows came from."""
    names = manifest["names"]
    rows = [
        [cluster, name, f"{cluster_size:,}", format_name_list(map(str, parents), 12)]
        for cluster, (name, cluster_size, parents) in enumerate(
            zip(names, manifest["sizes"], parent_clusters, strict=True)
        )
    ]
    title = f"{manifest['name']}: {len(rows)} {'cluster' if len(rows) == 1 else 'clusters'}"
    show_table(title, ["cluster", "name", "size", "was"], rows)
    _print_scores(manifest)
    if removed_names := [
        name for name in old_names if name and not any(name in new_name for new_name in names)
    ]:
        print_stdout(
            f"Names no longer in use: {format_name_list(removed_names, MAX_PRINTED_ITEMS)}. "
            "`asom refine --undo` reverts this refinement."
        )


def _print_scores(manifest: Manifest) -> None:
    if manifest["scores"]:
        print_stdout(
            "Scores:   " + ", ".join(f"{name} {value:.3f}" for name, value in manifest["scores"].items())
        )
    if manifest["class_f1"]:
        class_scores = (f"{name} {score:.2f}" for name, score in manifest["class_f1"].items())
        print_stdout(f"Class F1: {format_name_list(class_scores, MAX_PRINTED_ITEMS)}")


def _group_columns_by_role(columns: list[dict[str, str]]) -> list[list[str]]:
    """Return one table row for all `columns` with the same treatment and reason."""
    names_by_role: dict[tuple[str, str], list[str]] = {}
    for column in columns:
        names_by_role.setdefault((column["treatment"], column["reason"]), []).append(column["name"])
    rows = [[format_name_list(names, 4), *role] for role, names in names_by_role.items()]
    if len(rows) > MAX_PRINTED_ITEMS:
        return [*rows[:MAX_PRINTED_ITEMS], ["...", "", "manifest.json lists every column"]]
    return rows
