"""Synthetic classes for the conditions study: spherical Gaussians of equal size at equal distances."""

from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from asom_cli.errors import InputError
from asom_cli.preprocessing.dataset import Dataset, create_features
from asom_cli.studies.source import DatasetSource

SAMPLES_PER_CLASS = 2_500


class Gaussians(DatasetSource):
    kind: Literal["gaussians"] = "gaussians"
    classes: Annotated[int, Field(ge=2, le=50)] = 4
    features: Annotated[int, Field(ge=2, le=200)] = 5
    separation: Annotated[float, Field(gt=0, le=1000)] = 6.0
    """The distance between any two class means. Every feature has standard deviation 1 within a class."""

    @model_validator(mode="after")
    def _validate_feature_count(self) -> Self:
        if self.features < self.classes:
            raise InputError(f"features={self.features} must be at least classes={self.classes}.")
        return self

    def list_files(self, data_dir: Path) -> list[Path]:
        return []

    def write_synthetic(self, data_dir: Path) -> None:
        data_dir.mkdir()

    def load(self, data_dir: Path, jobs: int = 1) -> Dataset:
        rng = np.random.default_rng(0)
        # Orthonormal vectors are √2 apart. Random ones align no class with a feature.
        directions = np.linalg.qr(rng.standard_normal((self.features, self.classes)))[0].T
        classes = np.repeat(np.arange(self.classes), SAMPLES_PER_CLASS)
        X = rng.normal(directions[classes] * self.separation / np.sqrt(2))
        return Dataset(
            f"{self.classes} Gaussians in {self.features} dimensions, {self.separation:g} standard deviations apart",
            X,
            create_features(f"x{index}" for index in range(self.features)),
            np.arange(len(X)),
            classes,
            [str(index + 1) for index in range(self.classes)],
            synthetic=True,
        )
