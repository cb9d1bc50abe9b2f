"""A user's file or directory as the dataset of a config."""

from dataclasses import replace
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from asom_cli.errors import InputError, format_name_list
from asom_cli.preprocessing.dataset import Dataset
from asom_cli.readers.options import FileOptions
from asom_cli.studies.annotations import SampleAnnotations
from asom_cli.studies.source import DatasetSource
lazy from asom_cli.readers.directory import find_sample_files
lazy from asom_cli.readers.formats import is_sample_directory, list_table_files, open_input
lazy from asom_cli.readers.tenx import find_tenx_siblings
lazy from asom_cli.readers.wfdb_records import get_signal_path
lazy from asom_cli.studies.annotation_columns import preprocess_annotated

_MAX_ID_LENGTH = 200


class UserFile(DatasetSource, FileOptions):
    """Accepts the inputs and options of `asom fit`, with each `--some-option` as `some_option`."""

    kind: Literal["file"] = "file"
    path: Path
    coefficients: str | None = None
    group: str | None = None
    order_by: str | None = None
    """These three name columns that are not features; see `SampleAnnotations`."""

    @model_validator(mode="after")
    def _validate_split(self) -> Self:
        if self.group is not None and self.order_by is not None:
            raise InputError(
                "Set either `group` or `order_by`: a group may span the boundary between two periods."
            )
        return self

    @property
    def has_coefficients(self) -> bool:
        return self.coefficients is not None

    def list_files(self, data_dir: Path) -> list[Path]:
        if not self.path.exists():
            raise InputError(
                f"{self.path} does not exist. dataset.path is relative to the config's directory."
            )
        if not self.path.is_dir():
            return list(find_tenx_siblings(self.path) or [self.path])
        if partition_files := list_table_files(self.path):
            return partition_files
        kind, files, _ = find_sample_files(self.path)
        return files + [get_signal_path(header) for header in files if kind == "wfdb"]

    def get_root_directory(self, data_dir: Path) -> Path:
        return self.path.parent

    def with_nonnegative_features(self) -> Self:
        return (
            self
            if self.scaling != "auto" or is_sample_directory(self.path)
            else self.model_copy(update={"scaling": "none"})
        )

    def load(self, data_dir: Path, jobs: int = 1) -> Dataset:
        return self.load_annotated(data_dir, jobs)[0]

    def load_annotated(self, data_dir: Path, jobs: int = 1) -> tuple[Dataset, SampleAnnotations]:
        try:
            with open_input(self.path, self) as content:
                _, dataset, annotations = preprocess_annotated(
                    content, self, coefficients=self.coefficients, group=self.group, order_by=self.order_by
                )
        except InputError as error:
            if " --" not in f" {error}":
                raise
            hint = "\nIn a config, an option --some-name is the setting dataset.some_name."
            raise type(error)(f"{error}{hint}") from error
        notes = [*dataset.notes, *(f"{topic}: {choice}." for topic, choice in dataset.choices.items())]
        # A column that the user dropped must not be named in the results.
        excluded_columns = [
            column.name
            for column in dataset.treatments
            if column.treatment == "left out" and column.reason != "--drop"
        ]
        if excluded_columns:
            notes.append(f"Excluded columns: {format_name_list(excluded_columns, 10)}.")
        if dataset.imputed_count:
            notes.append(f"Imputed missing values: {dataset.imputed_count:,}.")
        if dataset.ids.dtype == object:
            dataset.ids = np.array([name[:_MAX_ID_LENGTH] for name in dataset.ids])
        if dataset.is_empty.any():
            notes.append(f"Samples excluded for lack of any value: {np.count_nonzero(dataset.is_empty):,}.")
            dataset, annotations = dataset.take(~dataset.is_empty), annotations.take(~dataset.is_empty)
        if self.coefficients is not None:
            notes.append(
                f"The asymmetric coefficients are from the column '{self.coefficients}', so τ is unused."
            )
        if self.group is not None:
            notes.append(f"Rows with equal '{self.group}' share a fold.")
        if self.order_by is not None:
            notes.append(f"Forward chaining by '{self.order_by}': each fold is trained on earlier rows only.")
        return replace(dataset, notes=notes), annotations
