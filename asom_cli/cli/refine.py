"""`asom refine`: change the clusters of a result without retraining its SOM."""

import re
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from asom_cli.cli import file_options as shared
from asom_cli.cli.fit_summary import JsonOption, print_refine_details, print_result, show_spinner_unless_quiet
from asom_cli.errors import InputError
lazy from asom_cli.methods.refinement import find_parent_clusters
lazy from asom_cli.segmentation.destination import check_destination
lazy from asom_cli.segmentation.result import Result
lazy from asom_cli.storage.files import OutputDirectory


def refine(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="The directory that `asom fit` wrote.")],
    clusters: Annotated[
        int | None, Option(min=1, metavar="K", help="Repartition the rows into this many clusters.")
    ] = None,
    merge: Annotated[list[str] | None, Option(metavar="2,5", help="Merge clusters; repeatable.")] = None,
    split: Annotated[
        list[str] | None, Option(metavar="3", help="Split a cluster in two; repeatable.")
    ] = None,
    name: Annotated[list[str] | None, Option(metavar="0=NAME", help="Name a cluster; repeatable.")] = None,
    undo: Annotated[bool, Option("--undo", help="Revert the last call of refine.")] = False,
    if_revision: Annotated[
        str | None,
        Option(metavar="REVISION", help="Stop unless this is the revision in DIR's manifest.json."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write a copy there.", show_default="change DIR in place")
    ] = None,
    jobs: shared.Jobs = None,
    quiet: shared.Quiet = False,
    as_json: JsonOption = False,
    replace: Annotated[
        bool, Option("--replace", help="Let --out overwrite a refined result, or that of another data set.")
    ] = False,
) -> None:
    """Merge, split or name the clusters of `asom fit`, or change their number. The input file is not needed.

    Give clusters by number or name, as they are before the call, or after --clusters if that is given.
    '#1' always means number 1. The clusters are then renumbered from 0.

    \b
    Examples:
      asom refine clusters/ --clusters 6
      asom refine clusters/ --merge 2,5 --name 2=Savers --split 3
      asom refine clusters/ --undo
    """
    shared.limit_cores(jobs)

    if undo and (clusters or merge or split or name):
        raise InputError("--undo cannot be combined with --clusters, --merge, --split or --name.")
    if invalid_names := [assignment for assignment in name or [] if "=" not in assignment]:
        raise InputError(f"--name takes CLUSTER=NAME, such as --name 0=Savers, not '{invalid_names[0]}'.")
    output = OutputDirectory(out or directory, "fit")
    is_in_place = directory.is_dir() and output.path.is_dir() and output.path.samefile(directory)
    replace = replace or is_in_place
    # An in-place refinement holds the lock from load to publish, so that a concurrent one builds on its result.
    with (
        show_spinner_unless_quiet(f"Refining {directory}", quiet),
        output.hold_lock() if is_in_place else nullcontext(),
    ):
        original = Result.load(directory, jobs=jobs)
        if if_revision is not None and if_revision != original.revision:
            raise InputError(
                f"--if-revision {if_revision}: {directory} is at revision {original.revision}, so its clusters or "
                f"names have changed. Nothing was modified. Reload {directory / 'report.html'} for a current command."
            )
        output.source = original.source_path
        check_destination(output, original.refinements, replace)
        if undo:
            refined_result = original.undo()
        else:
            refined_result = original.refine(
                clusters=clusters,
                merge=[_split_cluster_keys(group, original.names) for group in merge or []],
                split=[key for keys in split or [] for key in _split_cluster_keys(keys, original.names)],
                name=[assignment.partition("=")[::2] for assignment in name or []],
            )
        backup_paths = refined_result.publish(output, replace)
    parents = find_parent_clusters(
        original.assignment.labels, refined_result.assignment.labels, len(refined_result.names)
    )
    print_details = partial(print_refine_details, parent_clusters=parents, old_names=original.names)
    print_result(refined_result.summary, output.path, backup_paths, as_json, None if quiet else print_details)


def _split_cluster_keys(text: str, names: list[str]) -> list[str]:
    """Split `text` at commas, except at those within one of `names`."""
    name_patterns = [re.escape(name) for name in sorted(names, key=len, reverse=True) if "," in name]
    return re.findall(rf"(?:^|,)\s*({'|'.join([*name_patterns, '[^,]*'])})\s*(?=,|$)", text)
