"""The types of cache entries: the result of each stage. Their fields are serialized like a model file's."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from asom_cli.numeric.arrays import Data, Labels, Matrix, Vector
from asom_cli.preprocessing.dataset import Dataset
from asom_cli.som.coefficients import Density

NEVER_HELD_OUT = -2
"""The fold index of the earliest samples in forward chaining. -1 is the index of the full-data fit."""


@dataclass
class CacheEntry:
    """The base class of all entries. The cache deserializes only its direct subclasses."""


@dataclass
class ExtractedDataset(CacheEntry):
    dataset: Dataset
    duplicate_count: int
    row_indices: Labels | None = None
    """Each sample's index in the loaded source. None if all samples are in the source's order."""
    groups: Labels | None = None
    """Each sample's group, numbered from 0; a group is never split between folds. None if there are no groups."""
    group_description: str = "distinct rows, because identical rows share a fold"
    """What the groups are, for messages."""
    times: Vector | None = None
    """Each sample's value of `order_by`. If they are set, they alone determine the folds."""
    coefficients: Vector | None = None
    """The source's own asymmetric coefficients."""


@dataclass
class FoldSplit(CacheEntry):
    """The folds of one repeat."""

    fold_indices: Labels
    """The fold that holds out each sample. Fold numbers continue across repeats."""
    n_folds: int
    representative_indices: Labels | None = None
    """The index of one random sample per group. None if no group has more than 1 sample."""
    is_forward_chaining: bool = False
    """Whether a fold is trained only on the samples with a lower fold index."""


@dataclass
class SourceCoefficients(CacheEntry):
    """A copy of `ExtractedDataset.coefficients`, which a task can load without the features."""

    values: Vector


@dataclass
class NeighbourCounts(CacheEntry):
    """ρ of each training sample at the radius `tau`, or the source's own coefficients if `tau` is None."""

    tau: float | None
    counts: Vector

    @property
    def density(self) -> Density:
        return Density(self.tau, np.asarray(self.counts, np.float64))


@dataclass
class FoldProjection(CacheEntry):
    embedding: Data
    """The coordinates of every sample; for a SOM, its best-matching unit."""
    som: Any = None
    """The fitted SOM. None for other projections."""
    notes: list[str] = field(default_factory=list)


@dataclass
class FoldClustering(CacheEntry):
    labels: Labels
    """The cluster of every sample."""
    centroid_distances: Matrix
    """Each scored sample's distances to its 2 nearest centroids."""
    n_clusters: int
    """The number of non-empty clusters in the training set."""
    n_requested_clusters: int | None = None
    neuron_labels: Labels | None = None
    energy: Vector | None = None
    notes: list[str] = field(default_factory=list)
    tuned_values: dict[str, Any] = field(default_factory=dict)
    """The selected value of each tuned key. Empty if the method is not tuned."""
    tuning_score: float = np.nan


@dataclass
class FoldClassification(CacheEntry):
    predicted_classes: Labels
    """The supervised reference's prediction for each scored sample."""
    notes: list[str] = field(default_factory=list)


@dataclass
class FoldEvaluation(CacheEntry):
    """One method's results on one fold. The arrays are None if the data has no classes."""

    scores: dict[str, float]
    confusion_matrix: Matrix | None = None
    overlap_confusion_matrix: Matrix | None = None
    """The confusion matrix of the held-out samples in an overlapping area."""
    class_mapping: Labels | None = None
    """The result of `match_clusters` on the training set."""
    n_requested_clusters: int | None = None
    notes: list[str] = field(default_factory=list)
    tuned_values: dict[str, Any] = field(default_factory=dict)
    tuning_score: float = np.nan


type FoldEvaluations = dict[tuple[str, int], FoldEvaluation]
"""By method name and fold index."""


@dataclass
class RepeatEvaluation(CacheEntry):
    """One method's pooled ARI and NMI on one repeat, and the p-value of the ARI's permutation test."""

    pooled_ari: float = np.nan
    pooled_nmi: float = np.nan
    pooled_p: float = np.nan
