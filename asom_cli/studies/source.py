"""The interface of a dataset in an experiment: files to fetch and hash, and samples to load."""

from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict

from asom_cli.errors import InputError
from asom_cli.preprocessing.dataset import Dataset
from asom_cli.studies.annotations import SampleAnnotations

type DownloadProgress = Callable[[str, int, int | None], None]
"""Called with a file's name, the bytes received, and the total bytes or None if unknown."""


class DatasetSource(BaseModel):
    """The `dataset` section of a config. Subclasses add a `kind` literal and their own settings."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    deduplicate: bool = False

    def fetch(self, data_dir: Path, on_progress: DownloadProgress) -> None:
        """Download the missing files into `data_dir`. The default does nothing."""

    @abstractmethod
    def list_files(self, data_dir: Path) -> list[Path]:
        """Return every file that `load` reads, in a fixed order. Raise InputError if a required one is missing."""

    @abstractmethod
    def load(self, data_dir: Path, jobs: int = 1) -> Dataset:
        """Read the files and extract the features, without using the class labels, on up to `jobs` threads."""

    def load_annotated(self, data_dir: Path, jobs: int = 1) -> tuple[Dataset, SampleAnnotations]:
        """Return the result of `load`, and the annotations of its samples. The default has none."""
        return self.load(data_dir, jobs), SampleAnnotations()

    @property
    def has_coefficients(self) -> bool:
        """Whether `load_annotated` returns coefficients."""
        return False

    def get_root_directory(self, data_dir: Path) -> Path:
        """Return the directory to which the file paths in the results are relative."""
        return data_dir

    def with_nonnegative_features(self) -> Self:
        """Return the variant of this source for a method that requires non-negative features."""
        return self

    def write_synthetic(self, data_dir: Path) -> None:
        """Write small synthetic files in the publisher's format, for `--smoke`."""
        raise InputError(
            "--smoke needs one of the four studies: this dataset has no synthetic data generator."
        )
