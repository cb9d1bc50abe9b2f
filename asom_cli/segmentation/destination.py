"""Checks that writing a result to a directory loses no earlier work."""

from contextlib import suppress
from pathlib import Path

from asom_cli.errors import InputError
from asom_cli.segmentation.model import MODEL_FILE_NAME, SegmentationModel
from asom_cli.segmentation.persistence import ROWS_FILE_NAME, STATE_FILE_NAME, has_same_rows_file
from asom_cli.segmentation.segmentation import Segmentation
from asom_cli.storage.declarations import ROWS_FILE
from asom_cli.storage.files import OutputDirectory, read_file_manifest
from asom_cli.storage.npz_files import read_npz

REQUIRED_FILE_NAMES = [
    *("labels.csv", "clusters.csv", "neurons.csv", MODEL_FILE_NAME, ROWS_FILE_NAME, STATE_FILE_NAME),
    *("report.html", "map.json", "manifest.json"),
]
OPTIONAL_FILE_NAMES = ["counts.csv", "table.csv", "table.parquet"]
_REMEDY = "Choose another directory with --out, or discard it with --replace (in Python, replace=True)."


def check_destination(output: OutputDirectory, refinements: list[str], replace: bool) -> None:
    """Reject an unwritable `output` and, without `replace`, one with refinements not in `refinements`."""
    # Which optional files are written is known only after the fit, but one named like the input is checked now.
    input_name = output.source.name if isinstance(output.source, Path) else None
    output.check_destination(
        REQUIRED_FILE_NAMES + [name for name in OPTIONAL_FILE_NAMES if name == input_name]
    )
    if replace:
        return
    try:
        existing_model = SegmentationModel.load(output.path / MODEL_FILE_NAME)
    except InputError:
        return  # Without a readable model there are no refinements to lose.
    existing_refinements = [refinement.options for refinement in existing_model.refinements]
    if existing_refinements != refinements[: len(existing_refinements)]:
        commands = "".join(f"\n  asom refine {output.path} {options}" for options in existing_refinements)
        raise InputError(
            f"{output.path} holds a refined result, and these refinements would be lost:{commands}\n{_REMEDY}"
        )


def check_same_dataset(output: OutputDirectory, segmentation: Segmentation) -> None:
    """Reject an `output` whose result has neither the input path nor the rows of `segmentation`."""
    has_result = any((output.path / name).exists() for name in read_file_manifest(output.path).digests)
    if not has_result or output.has_same_source() or has_same_rows_file(segmentation, output.path):
        return
    with suppress(InputError):
        existing_cells = read_npz(output.path / ROWS_FILE_NAME, ROWS_FILE).get("cells")
        cells = segmentation.dataset.cells
        if cells is not None and existing_cells is not None and cells.equals(existing_cells):
            return
    raise InputError(f"{output.path} holds the result of another data set, which would be lost. {_REMEDY}")
