"""The handwritten digits bundled with scikit-learn: real data that needs no download."""

from pathlib import Path
from typing import Literal

import numpy as np
lazy from sklearn.datasets import load_digits

from asom_cli.preprocessing.dataset import Dataset, create_features
from asom_cli.studies.source import DatasetSource

TITLE = "Handwritten digits (Alpaydin and Kaynak, UCI Machine Learning Repository; scikit-learn's copy)"


class Digits(DatasetSource):
    kind: Literal["digits"] = "digits"

    def list_files(self, data_dir: Path) -> list[Path]:
        return []

    def load(self, data_dir: Path, jobs: int = 1) -> Dataset:
        digits = load_digits()
        # All pixels share one unit. z-scores would amplify the border pixels, which are nearly always 0.
        X = (digits.data / 16).astype(np.float32)
        names = [str(digit) for digit in digits.target_names]
        return Dataset(
            TITLE, X, create_features(digits.feature_names), np.arange(len(X)), digits.target, names
        )
