"""The task functions that fit one fold. They access no file, so they run in any process or on any machine."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from asom_cli.clustering.shared.base import WeightedSamples
from asom_cli.experiment.entries import (
    NEVER_HELD_OUT,
    FoldClustering,
    FoldProjection,
    FoldSplit,
    NeighbourCounts,
    SourceCoefficients,
)
from asom_cli.methods.pipeline import MethodSettings, Resources, attach_density, fit_projection, run_method
from asom_cli.methods.registry import get_projection, parse_method
from asom_cli.metrics.uncertainty import select_two_nearest
from asom_cli.numeric.arrays import Data, Labels, Vector
from asom_cli.numeric.radius_counts import count_neighbours
from asom_cli.preprocessing.dataset import Dataset
from asom_cli.som.coefficients import measure_density

FULL_DATA_FOLD = -1
"""The index of the fold that holds out no sample. The figures show its maps, and it is not scored."""


def create_fold_resources(seed: int, fold_index: int, n_threads: int = 1) -> Resources:
    return Resources((seed, fold_index - FULL_DATA_FOLD), n_threads)


@dataclass(frozen=True)
class LabelledSamples:
    """The part of a dataset that is sent to workers."""

    X: Data
    classes: Labels | None
    n_classes: int

    @classmethod
    def from_dataset(cls, dataset: Dataset) -> Self:
        return cls(dataset.X, dataset.classes, len(dataset.class_names))


@dataclass(frozen=True)
class Fold:
    samples: LabelledSamples
    split: FoldSplit
    index: int
    seed: int
    n_threads: int

    @property
    def held_out_mask(self) -> Vector:
        return self.split.fold_indices == self.index

    @property
    def training_mask(self) -> Vector:
        if self.split.is_forward_chaining and self.index != FULL_DATA_FOLD:
            return self.split.fold_indices < self.index
        return ~self.held_out_mask

    @property
    def labelled_training_mask(self) -> Vector:
        return self.exclude_unlabelled(self.training_mask)

    @property
    def scored_mask(self) -> Vector:
        return self.exclude_unlabelled(self.held_out_mask)

    def exclude_unlabelled(self, mask: Vector) -> Vector:
        """Return `mask` without the unlabelled samples; unchanged if the data has no classes."""
        return mask if self.samples.classes is None else mask & (self.samples.classes >= 0)

    @property
    def resources(self) -> Resources:
        return create_fold_resources(self.seed, self.index, self.n_threads)

    def select_samples(self, mask: Vector) -> Data:
        X = self.samples.X
        return X if mask.all() else X[mask] if not isinstance(X, np.ndarray) else X.compress(mask, axis=0)

    def build_training_set(
        self, neighbour_counts: NeighbourCounts | None, coefficient_exponent: float
    ) -> WeightedSamples:
        X = self.select_samples(self.training_mask)
        density = neighbour_counts.density.with_exponent(coefficient_exponent) if neighbour_counts else None
        return attach_density(WeightedSamples(X, np.ones(X.shape[0])), density)


def select_fold_coefficients(fold: Fold, coefficients: SourceCoefficients) -> list[NeighbourCounts]:
    """Return the source's coefficients of the training set, which replace ρ."""
    return [NeighbourCounts(None, coefficients.values[fold.training_mask])]


def count_fold_neighbours(fold: Fold) -> list[NeighbourCounts]:
    """Count ρ at the τ that is estimated from the fold's training set."""
    X_train, rng = fold.select_samples(fold.training_mask), fold.resources.create_rng("tau")
    density = measure_density(X_train, "auto", rng, exact_rows=None, n_jobs=fold.n_threads)
    return [NeighbourCounts(density.tau, density.counts.astype(np.int32))]


def count_repeat_neighbours(fold: Fold, tau: float) -> list[NeighbourCounts]:
    """Count ρ at a fixed `tau` for the full data, then for each fold of the repeat, from one count per block."""
    split = fold.split
    block_indices = split.fold_indices % split.n_folds
    if split.is_forward_chaining:
        block_indices = np.where(split.fold_indices == NEVER_HELD_OUT, 0, block_indices + 1)
    counts_by_block = count_neighbours(fold.samples.X, tau, block_indices, fold.n_threads)
    total_counts = counts_by_block.sum(axis=1, dtype=np.int32)
    training_counts = [
        counts_by_block[block_indices <= index, : index + 1].sum(axis=1, dtype=np.int32)
        if split.is_forward_chaining
        else (total_counts - counts_by_block[:, index])[block_indices != index]
        for index in range(split.n_folds)
    ]
    return [NeighbourCounts(tau, counts) for counts in [total_counts, *training_counts]]


def project_samples(
    fold: Fold,
    projection_name: str,
    settings: dict[str, Any],
    neighbour_counts: NeighbourCounts | None = None,
    coefficient_exponent: float = 1.0,
) -> list[FoldProjection]:
    """Fit the projection on the training set, and transform all samples."""
    projection = get_projection(projection_name)
    estimator = fit_projection(
        projection, settings, fold.build_training_set(neighbour_counts, coefficient_exponent), fold.resources
    )
    embedding = projection.transform(estimator, fold.samples.X)
    if not projection.is_map:
        return [FoldProjection(embedding, notes=getattr(estimator, "notes_", []))]
    # A cache entry must not depend on the thread count.
    return [FoldProjection(_downcast_labels(embedding), estimator.set_params(n_jobs=1))]


def cluster_samples(
    fold: Fold,
    method: str,
    settings: dict[str, Any],
    clusters: int | str,
    projection: FoldProjection | None = None,
    neighbour_counts: NeighbourCounts | None = None,
    coefficient_exponent: float = 1.0,
    **map_settings: Any,
) -> list[FoldClustering]:
    """Fit `method` on the training set, and predict the clusters of the other samples."""
    n_clusters = clusters if isinstance(clusters, int) else fold.samples.n_classes or None
    training_mask = fold.training_mask
    labels = np.empty(len(training_mask), np.intp)
    fitted_method, _, labels[training_mask] = run_method(
        parse_method(method, allow_class_names=True),
        MethodSettings(n_clusters, settings, **map_settings),
        fold.build_training_set(neighbour_counts, coefficient_exponent),
        fold.resources,
        (projection.som, projection.embedding[training_mask]) if projection else None,
    )
    clusterer = fitted_method.clusterer
    distances = np.empty((0, len(clusterer.cluster_centers_)))
    if not training_mask.all():
        X_test = projection.embedding[~training_mask] if projection else fold.select_samples(~training_mask)
        labels[~training_mask] = fitted_method.predict(X_test)
        distances = fitted_method.compute_centroid_distances(X_test)[fold.scored_mask[~training_mask]]
    clustering = FoldClustering(
        labels=_downcast_labels(labels),
        centroid_distances=select_two_nearest(distances[:, find_nonempty_clusters(clusterer.labels_)]),
        n_clusters=len(find_nonempty_clusters(labels[training_mask])),
        n_requested_clusters=n_clusters,
        neuron_labels=fitted_method.neuron_labels,
        energy=getattr(clusterer, "energy_", None),
        notes=(projection.notes if projection else []) + clusterer.notes_,
    )
    return [clustering]


def find_nonempty_clusters(labels: Labels) -> Labels:
    return np.flatnonzero(np.bincount(labels + 1)[1:])


def _downcast_labels(labels: Labels) -> Labels:
    return labels.astype(np.int16 if labels.max() < 2**15 else np.int32)
