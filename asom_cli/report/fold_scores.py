"""The scores of one cross-validation: per fold, and pooled over each repeat."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from asom_cli.metrics.pooled import FoldPartitions, is_above_chance
from asom_cli.numeric.arrays import Matrix, Vector

POOLED_COLUMNS = {"pooled_ari": "ari", "pooled_nmi": "nmi", "pooled_p": "p"}


@dataclass
class FoldScores:
    """The scores of a study, or of one variant of its sweep."""

    folds: pd.DataFrame
    """The rows of folds.csv."""
    confusion: pd.DataFrame | None
    """The rows of confusion.csv. None without labels, and for a sweep stored in format 1."""
    references: Sequence[str] = ("majority",)
    """The rows that are classifiers, not methods."""
    is_forward_chaining: bool = False

    @property
    def repeats(self) -> int:
        return self.folds["repeat"].nunique()

    @property
    def design(self) -> str:
        description = f"{self.folds['fold'].nunique() // self.repeats} folds"
        return f"{self.repeats} repeats of {description}" if self.repeats > 1 else description

    def drop_references(self) -> Self:
        """Return the scores of the clustering methods alone."""
        confusion = self.confusion
        return replace(
            self,
            folds=self.folds[~self.folds["method"].isin(self.references)],
            confusion=None if confusion is None else confusion[~confusion["method"].isin(self.references)],
        )

    def compute_means(self, column: str) -> pd.Series[float]:
        """Return the mean of `column` over the folds, indexed by method."""
        return self.folds.groupby("method", sort=False)[column].mean()

    def get_scores_by_method(self, column: str) -> dict[str, Vector]:
        """Return each method's values of `column` in fold order, NaN if undefined."""
        table = self.folds.pivot(index="fold", columns="method", values=column)
        return {method: table[method].to_numpy(float) for method in self.folds["method"].unique()}

    @cached_property
    def agreement(self) -> pd.DataFrame:
        """The pooled `ari` and `nmi`, averaged over the repeats and indexed by method."""
        means = self._repeat_scores.groupby("method")[["ari", "nmi"]].mean()
        return means.reindex(self.folds["method"].unique()).astype(float)

    @cached_property
    def confusion_matrices(self) -> dict[str, list[Matrix]]:
        """The confusion matrix of each method and repeat. The last column counts samples without a matched class."""
        if self.confusion is None:
            return {}
        n_classes = self.confusion[["class", "predicted"]].max(axis=None) + 1
        repeat_by_fold = self.folds.groupby("fold")["repeat"].first()
        matrices = {}
        for method, rows in self.confusion.groupby("method", sort=False):
            counts = np.zeros((self.repeats, n_classes, n_classes + 1), int)
            np.add.at(
                counts, (rows["fold"].map(repeat_by_fold), rows["class"], rows["predicted"]), rows["count"]
            )
            matrices[method] = list(counts)
        return matrices

    def is_above_chance(self, method: str) -> bool:
        """Return whether the pooled ARI of `method` is above chance; True if that cannot be tested."""
        p_values = self._repeat_scores.loc[self._repeat_scores["method"] == method, "p"]
        return self.confusion is None or is_above_chance(p_values.to_numpy())

    @cached_property
    def _repeat_scores(self) -> pd.DataFrame:
        """The `method` and its pooled `ari`, `nmi` and `p`, with one row per method and repeat."""
        if POOLED_COLUMNS.keys() <= set(self.folds):
            first_folds = self.folds.drop_duplicates(["method", "repeat"])
            return first_folds[["method", *POOLED_COLUMNS]].rename(columns=POOLED_COLUMNS)
        # Results of asom 0.2.0 and earlier store only the matched classes, so they keep the scores of those.
        rows = []
        for method, matrices in self.confusion_matrices.items():
            for matrix in matrices:
                partition = FoldPartitions.from_contingency_table(matrix.T)
                rows.append(
                    {"method": method, **partition.compute_scores(), "p": partition.compute_p_value()}
                )
        return pd.DataFrame(rows, columns=["method", *POOLED_COLUMNS.values()])
