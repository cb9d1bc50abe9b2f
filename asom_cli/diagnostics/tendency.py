"""The cluster tendency test: whether the density has a valley, on samples that had no part in locating it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from asom_cli.clustering.kmeans import run_kmeans
from asom_cli.diagnostics.sample import TendencySample
from asom_cli.diagnostics.valleys import (
    FIRST_PEAK,
    SECOND_PEAK,
    Boundary,
    compute_valley_p_value,
    find_boundaries,
)
from asom_cli.numeric.arrays import Labels, Matrix
from asom_cli.numeric.excess_mass import DensityTree
from asom_cli.numeric.graph import N_NEIGHBOURS, NeighbourGraph

SIGNIFICANCE_LEVEL = 0.05
CLUSTER_COUNTS = (2, 3, 4, 7, 12, 30)
"""The k-means partitions that propose valleys."""
CLEAR_DEPTH = 2
"""Tendency is clear if the peaks are significantly more than this many times as dense as the valleys."""
MIN_PEAK_FRACTION = 0.025
"""Clear tendency also needs this fraction of the samples in the lower peaks."""
SADDLE_FACTOR = 1.5
MIN_EXCESS_FRACTION = 0.08
"""Clusters of any shape: the secondary modes hold this fraction of the samples above `SADDLE_FACTOR` times their
saddles, and twice as many as in uniform data."""

type Fold = tuple[Labels, Labels, list[Boundary]]
"""Training indices, test indices, and the boundaries of a partition of the training samples."""


@dataclass(frozen=True)
class Tendency:
    level: Literal["clear", "weak", "none"]
    sides: Labels | None = None
    """For "clear": 0 or 1 for the samples on either side of the most significant valley, and -1 for the others."""


def assess_tendency(sample: TendencySample, rng: np.random.Generator) -> Tendency:
    """Test for modes of any shape, then, by two-fold cross-validation, for valleys between convex clusters."""
    if len(sample.X) < N_NEIGHBOURS or not np.ptp(sample.X, axis=0).any():
        return Tendency("none")
    X = sample.add_jitter(rng)
    tree, excess_mass = _measure_modes(X)
    if excess_mass >= max(MIN_EXCESS_FRACTION * len(X), N_NEIGHBOURS):
        references = (rng.uniform(-1, 1, X.shape) * X.std(axis=0) for _ in range(3))
        if all(excess_mass > 2 * _measure_modes(reference)[1] for reference in references):
            return Tendency("clear", tree.split_modes(2))
    halves = np.array_split(rng.permutation(len(X)), 2)
    # The whitened run separates elongated, parallel clusters.
    runs = [(X / X.std(axis=0).clip(1e-12), 2)] + [
        (X, k) for k in CLUSTER_COUNTS if k * N_NEIGHBOURS <= len(X)
    ]
    proposals: list[list[Fold]] = []
    for X_run, k in runs:
        proposals.append([])
        for train, test in (halves, halves[::-1]):
            labels = run_kmeans(X_run[train], np.ones(len(train)), k, 1, rng).labels_
            proposals[-1].append((train, test, find_boundaries(sample, X, train, labels, rng)))
    level = SIGNIFICANCE_LEVEL / len(proposals)  # Bonferroni
    significant = [folds for folds in proposals if _test_valleys(folds, 1)[0] < level]
    for folds in significant:
        p_value, peak_count = _test_valleys(folds, CLEAR_DEPTH)
        if p_value < SIGNIFICANCE_LEVEL and peak_count >= MIN_PEAK_FRACTION * len(X):
            boundaries = [boundary for *_, boundaries in folds for boundary in boundaries]
            windows = min(
                boundaries, key=lambda boundary: compute_valley_p_value(*boundary.count_samples())
            ).windows
            return Tendency("clear", np.select([windows == FIRST_PEAK, windows == SECOND_PEAK], [0, 1], -1))
    return Tendency("weak" if significant else "none")


def _test_valleys(folds: list[Fold], depth: float) -> tuple[float, int]:
    """Pool the test counts of the valleys that have `depth` in training. Return the p-value and the peak count."""
    counts = np.zeros(2, int)
    for train, test, boundaries in folds:
        for boundary in boundaries:
            peak_count, valley_count = boundary.count_samples(train)
            if peak_count > depth * valley_count:
                counts += boundary.count_samples(test)
    return compute_valley_p_value(counts[0], counts[1], depth), counts[0]


def _measure_modes(X: Matrix) -> tuple[DensityTree, float]:
    """Return the density tree, and the total excess mass of all modes but the highest."""
    graph = NeighbourGraph(X, np.ones(len(X)), N_NEIGHBOURS).connect_components()
    tree = DensityTree(graph, N_NEIGHBOURS, max(graph.estimate_dimension(), 2), SADDLE_FACTOR)
    return tree, float(tree.excess_masses.clip(0).sum())


def find_straddling_clusters(sides: Labels, labels: Labels) -> list[int]:
    """Return the clusters that hold the majority of the samples on both `sides` of a valley."""
    first, second = (
        np.bincount(labels[sides == side] + 1, minlength=labels.max() + 2)[1:]
        / max(int((sides == side).sum()), 1)
        for side in (0, 1)
    )
    return np.flatnonzero(np.minimum(first, second) > 1 / 5).tolist()


def find_touching_clusters(
    sample: TendencySample, labels: Labels, rng: np.random.Generator
) -> list[tuple[int, int]]:
    """Return the pairs of nearest clusters that have no significant valley between them, but enough samples."""
    clustered = np.flatnonzero(labels >= 0)
    pairs = []
    for boundary in find_boundaries(sample, sample.add_jitter(rng), clustered, labels[clustered], rng):
        peak_count, valley_count = boundary.count_samples()
        is_member = np.isin(labels, boundary.clusters)
        has_samples = min(boundary.count_samples(np.flatnonzero(is_member))) >= N_NEIGHBOURS / 2
        if has_samples and compute_valley_p_value(peak_count, valley_count) > SIGNIFICANCE_LEVEL:
            pairs.append(boundary.clusters)
    return pairs
