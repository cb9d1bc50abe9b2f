"""A `Segmentation` as three files. model.npz has no rows, so that it can be shared without them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from asom_cli.errors import InputError
from asom_cli.preprocessing.table_preprocessor import TablePreprocessor
from asom_cli.segmentation.model import MODEL_FILE_NAME, SegmentationModel
from asom_cli.segmentation.segmentation import Segmentation
from asom_cli.storage.declarations import ROWS_FILE, STATE_FILE, Declaration
from asom_cli.storage.npz_files import compute_fingerprint, read_npz, write_npz

ROWS_FILE_NAME = "rows.npz"
"""Contains what no refinement changes."""
STATE_FILE_NAME = "state.npz"


def write_segmentation(
    segmentation: Segmentation, staging_directory: Path, output_directory: Path
) -> list[str]:
    """Write the npz files to `staging_directory`, and return the names of those reused from `output_directory`."""
    segmentation.fitted_model.save(staging_directory / MODEL_FILE_NAME)
    reuses_rows = has_same_rows_file(segmentation, output_directory)
    if not reuses_rows:
        _write_rows(segmentation, staging_directory / ROWS_FILE_NAME)
    rows_directory = output_directory if reuses_rows else staging_directory
    state = _select_attributes(segmentation, STATE_FILE) | {
        "model_fingerprint": compute_fingerprint(staging_directory / MODEL_FILE_NAME),
        "rows_fingerprint": compute_fingerprint(rows_directory / ROWS_FILE_NAME),
    }
    write_npz(staging_directory / STATE_FILE_NAME, STATE_FILE, state)
    return [ROWS_FILE_NAME] if reuses_rows else []


def has_same_rows_file(segmentation: Segmentation, directory: Path) -> bool:
    """Return whether `segmentation` was loaded from a rows.npz identical to that in `directory`."""
    fingerprint = segmentation.rows_fingerprint
    return fingerprint is not None and fingerprint == compute_fingerprint(directory / ROWS_FILE_NAME)


def read_segmentation(directory: Path) -> Segmentation:
    if directory.is_file():
        raise InputError(f"{directory} is a file. Give the directory that `asom fit` wrote.")
    model = SegmentationModel.load(directory / MODEL_FILE_NAME)
    if missing_names := [
        name for name in (ROWS_FILE_NAME, STATE_FILE_NAME) if not (directory / name).exists()
    ]:
        cause = "It may have been deleted." if model.outlier_thresholds else "asom 0.1.0 did not store them."
        raise InputError(
            f"{directory} is missing {' and '.join(missing_names)}, from which `refine` reads the training rows. "
            f"{cause} Run `asom fit` again on the original file. `asom predict` works with this directory as it is."
        )
    attributes = read_npz(directory / ROWS_FILE_NAME, ROWS_FILE) | read_npz(
        directory / STATE_FILE_NAME, STATE_FILE
    )
    expected_fingerprints = {
        MODEL_FILE_NAME: attributes.pop("model_fingerprint", None),
        ROWS_FILE_NAME: attributes.get("rows_fingerprint"),
    }
    for name, expected_fingerprint in expected_fingerprints.items():
        if compute_fingerprint(directory / name) != expected_fingerprint:
            raise InputError(
                f"{name} and {STATE_FILE_NAME} in {directory} come from different results. Run `asom fit` again."
            )
    model.estimator.coefficients_ = attributes["coefficients"]
    dataset = attributes["dataset"]
    dataset.cells = attributes.pop("cells", None)
    if dataset.X is None and isinstance(model.preprocessor, TablePreprocessor):
        dataset.X = model.preprocessor.reencode(dataset)
    return Segmentation(fitted_model=model, **attributes)


def _write_rows(segmentation: Segmentation, path: Path) -> None:
    dataset, preprocessor = segmentation.dataset, segmentation.fitted_model.preprocessor
    # The columns' row numbers serve only the reader's error messages.
    columns = [replace(column, row_numbers=column.row_numbers[:0]) for column in dataset.columns]
    X = (
        None
        if isinstance(preprocessor, TablePreprocessor) and preprocessor.can_reencode(dataset)
        else dataset.X
    )
    stored_dataset = replace(dataset, X=X, columns=columns, cells=None, order=None)
    attributes = _select_attributes(segmentation, ROWS_FILE) | {"dataset": stored_dataset}
    write_npz(path, ROWS_FILE, attributes, dataset.cells)


def _select_attributes(segmentation: Segmentation, declaration: Declaration) -> dict[str, Any]:
    return {
        name: value for name, value in vars(segmentation).items() if name in declaration.attributes.values()
    }
