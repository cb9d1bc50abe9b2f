"""The cluster assignment of rows: the content of labels.csv and the output of `asom predict`."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from asom_cli.methods.refinement import map_labels
from asom_cli.numeric.arrays import Labels, Vector


@dataclass
class ClusterAssignment:
    """Arrays of shape (n_rows,), in input order."""

    bmus: Labels
    """The best-matching unit (BMU), or -1 for a row without values."""
    labels: Labels
    confidences: Vector
    bmu_distances: Vector
    is_outlier: Vector

    @classmethod
    def create_unassigned(cls, n_rows: int) -> Self:
        """Return the assignment of `n_rows` rows without values."""
        bmus, labels = np.full((2, n_rows), -1)
        return cls(bmus, labels, np.zeros(n_rows), np.full(n_rows, np.inf), np.zeros(n_rows, bool))

    @property
    def has_bmu(self) -> Vector:
        return self.bmus >= 0

    def to_table(self, ids: Vector, cluster_names: list[str]) -> pa.Table:
        return pa.table(
            {
                "id": ids,
                "neuron": self.bmus,
                "cluster": self.labels,
                "name": create_name_column(self.labels, cluster_names),
                "confidence": pa.array(self.confidences.round(3), from_pandas=True),
                "distance": self.bmu_distances.astype(np.float32),
                "far": self.is_outlier.astype(np.int64),
            }
        )

    def format_warnings(self) -> list[str]:
        """Return one sentence on the rows without values and one on the outliers, if there are any."""
        warnings = []
        if n_empty := np.count_nonzero(~self.has_bmu):
            subject = "1 row has" if n_empty == 1 else f"{n_empty:,} rows have"
            warnings.append(f"{subject} no values to cluster by, and so the cluster -1.")
        if n_outliers := np.count_nonzero(self.is_outlier):
            predicate = "is an outlier" if n_outliers == 1 else "are outliers"
            warnings.append(
                f"{n_outliers:,} of {len(self.is_outlier):,} rows {predicate}, far from every cluster: "
                "see the column 'far'."
            )
        return warnings


def create_name_column(labels: Labels, cluster_names: list[str]) -> pa.Array:
    """Return the cluster name for each of `labels`; null for noise and for an unnamed cluster."""
    names = pa.array([name or None for name in [*cluster_names, ""]], pa.string())
    return names.take(map_labels(np.arange(len(cluster_names)), labels, len(cluster_names)))
