"""The CLIQUE estimator: subspace clusters, reduced to one label per sample."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np

from asom_cli.clustering.clique.dense_units import find_dense_units
from asom_cli.clustering.clique.subspace_cover import fit_null_probabilities, generate_covers
from asom_cli.clustering.shared.base import Clusterer
from asom_cli.errors import InputError
from asom_cli.numeric.arrays import Labels, Matrix, Seed, Vector, sample_row_indices
from asom_cli.numeric.nearest_neighbours import find_nearest_points, find_occupied_cells
from asom_cli.numeric.validation import check_count, check_number

FIT_MAX_SAMPLES = 5_000
INTERVAL_COUNTS = (4, 6, 10, 16, 25)
MAX_INTERVALS = 1_000
THRESHOLDS = 0.16 / 2.0 ** np.arange(8)
MIN_UNIT_SAMPLES = 3
"""The search tries no threshold that corresponds to fewer samples."""
MAX_LOOKUPS = 60_000_000
"""Sample lookups allowed for one setting, about one second of CPU time."""
SEARCH_LOOKUPS_PER_SAMPLE = 3_000
"""Lookups per sample above which the search tries no lower threshold."""


class SubspaceCover(NamedTuple):
    intervals: int
    threshold: float
    gain: float
    clusters: list[tuple[Labels, Labels]]
    """The feature indices and the units of each cluster, in order of selection."""


@dataclass(eq=False, repr=False)
class CLIQUE(Clusterer):
    """Subspace clustering by connected dense units (Agrawal, Gehrke, Gunopulos and Raghavan 1998).

    CLIQUE's clusters overlap. They are ranked by their sample count in excess of a null model without clusters, and a
    cluster that is mostly covered by higher-ranked ones is dropped. A sample is assigned to the highest-ranked cluster
    that contains it. The clusters are fitted on at most 5,000 samples.

    Parameters
    ----------
    n_clusters : int or None, default=None
        Maximum and target number of clusters. None adds clusters while they reduce the description length.
    intervals : int or None, default=None
        Number ξ of equal intervals per feature, at most 1,000. None tries 4, 6, 10, 16 and 25.
    threshold : float or None, default=None
        Minimum fraction of the total sample weight in a dense unit. None searches for it.
    max_dims : int or None, default=None
        Maximum number of features of a subspace. None means no limit.
    reach : float, default=2.0
        Maximum distance, in intervals, at which a sample outside the clusters is assigned to the nearest one. More
        distant samples are noise.
    random_state : int, RandomState instance or None, default=None
        Seed of all random draws. Pass an int for reproducible results.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Cluster label of each training sample; -1 is noise.
    cluster_centers_ : ndarray of shape (n_clusters_, n_dims)
        Weighted mean of each cluster. `n_dims` is `n_components` if `components_` is set, else `n_features`.
    subspaces_ : list of ndarray of shape (n_subspace_features,)
        Feature indices of each cluster's subspace.
    units_ : list of ndarray of shape (n_units, n_subspace_features)
        Interval indices of each cluster's dense units.
    intervals_ : int
        Value used for `intervals`.
    threshold_ : float
        Value used for `threshold`.
    bounds_ : ndarray of shape (2, n_dims)
        Lower and upper bound of each feature, excluding extreme outliers.
    max_intervals_ : ndarray of shape (n_dims,)
        Maximum number of intervals of each feature, which is lower for discrete features.
    components_ : ndarray of shape (n_components, n_features) or None
        Truncated SVD components, at most 50, for sparse input with more than 50 features; otherwise None.
    n_clusters_ : int
        Number of clusters found, excluding noise.
    notes_ : list of str
        Messages about selected parameters, subsampling and dimensionality reduction.
    n_features_in_ : int
        Number of features seen by `fit`.
    """

    n_clusters: int | None = None
    _: KW_ONLY
    intervals: int | None = None
    threshold: float | None = None
    max_dims: int | None = None
    reach: float = 2.0
    random_state: Seed = None

    def _fit(self, X: Matrix, weights: Vector, rng: np.random.Generator) -> Labels:
        check_count("intervals", self.intervals, optional=True)
        check_count("max_dims", self.max_dims, optional=True)
        check_number("intervals", self.intervals, max_value=MAX_INTERVALS)
        check_number("threshold", self.threshold, max_value=1)
        check_number("reach", self.reach, allow_zero=True)
        indices = sample_row_indices(len(X), FIT_MAX_SAMPLES, rng, self.notes_)
        X_sample, weight_fractions = X[indices], weights[indices] / weights[indices].sum()
        self.bounds_ = _compute_trimmed_bounds(X_sample)
        self.max_intervals_ = _compute_max_intervals(X_sample, self.bounds_)
        interval_counts = (self.intervals,) if self.intervals else INTERVAL_COUNTS
        results = [
            cover
            for count in interval_counts
            for cover in self._generate_covers(X_sample, weight_fractions, count)
        ]
        covers = [cover for cover in results if cover is not None]
        if None in results and not any(cover.clusters for cover in covers):
            raise InputError(
                f"CLIQUE's search exceeds its cost limit: too many subspaces of the {X.shape[1]} features are dense. "
                "Set max_dims to 2, raise threshold, use fewer features, or choose another method."
            )
        k = self.n_clusters
        best_cover = min(
            covers, key=lambda c: (not c.clusters, abs(len(c.clusters) - k) if k else 0, -c.gain)
        )
        self.intervals_, self.threshold_ = best_cover.intervals, best_cover.threshold
        self.subspaces_ = [features for features, _ in best_cover.clusters]
        self.units_ = [units for _, units in best_cover.clusters]
        self.notes_.append(
            f"Each feature has {self.intervals_} intervals, and a dense unit {self.threshold_:.2%} of the samples."
        )
        return self._predict(X)

    def _generate_covers(
        self, X: Matrix, weight_fractions: Vector, intervals: int
    ) -> Iterator[SubspaceCover | None]:
        """Yield the covers for decreasing thresholds, and None if the lookup budget is exceeded."""
        # Skip constant features: each would double the number of subspaces without adding information.
        spans = np.ptp(self.bounds_, axis=0)
        varying_features = np.flatnonzero(spans) if spans.any() else np.arange(1)
        bins = self._compute_bin_indices(X, intervals)[:, varying_features]
        null_probabilities = fit_null_probabilities(
            bins, weight_fractions, np.minimum(self.max_intervals_, intervals)[varying_features], intervals
        )
        min_threshold = min(MIN_UNIT_SAMPLES / len(X), THRESHOLDS[0])
        budget = MAX_LOOKUPS if self.threshold and self.intervals else MAX_LOOKUPS / len(INTERVAL_COUNTS)
        for threshold in [self.threshold] if self.threshold else THRESHOLDS[min_threshold <= THRESHOLDS]:
            levels = find_dense_units(
                bins, weight_fractions, intervals, threshold, self.max_dims or len(varying_features), budget
            )
            if levels is None:
                yield None
                return
            for gain, selected_clusters in generate_covers(
                levels, weight_fractions, null_probabilities, self.n_clusters
            ):
                yield SubspaceCover(
                    intervals,
                    float(threshold),
                    gain,
                    [(varying_features[feature_index], units) for feature_index, units in selected_clusters],
                )
            if levels:
                budget = SEARCH_LOOKUPS_PER_SAMPLE * max(len(X), 1_000)

    def describe_subspaces(self, names: Sequence[str] | None = None) -> list[str]:
        """Describe the subspace of each cluster.

        Parameters
        ----------
        names : sequence of str of length n_features, default=None
            Feature names. None uses feature indices. Ignored if `components_` is set.

        Returns
        -------
        descriptions : list of str
            One sentence per cluster.
        """
        axis_kind, names = ("features", names) if self.components_ is None else ("SVD components", None)
        descriptions = (
            ", ".join(map(str, features)) + " (from 0)"
            if names is None
            else ", ".join(names[feature_index] for feature_index in features)
            for features in self.subspaces_
        )
        return [
            f"Cluster {cluster} lies in the {axis_kind} {description}."
            for cluster, description in enumerate(descriptions)
        ]

    def _describe_clusters(self, feature_names: Sequence[str] | None) -> list[str]:
        return self.describe_subspaces(feature_names)

    def _compute_bin_indices(self, X: Matrix, intervals: int) -> Labels:
        lower_bounds, span = self.bounds_[0], np.ptp(self.bounds_, axis=0)
        interval_counts = np.minimum(self.max_intervals_, intervals)
        return np.clip(
            (X - lower_bounds) / np.where(span > 0, span, 1) * interval_counts, 0, interval_counts - 1
        ).astype(np.intp)

    def _predict(self, X: Matrix) -> Labels:
        bins = self._compute_bin_indices(X, self.intervals_)
        labels, min_distances = np.full(len(X), -1), np.full(len(X), self.reach + 1e-9)
        for cluster, (features, units) in enumerate(zip(self.subspaces_, self.units_, strict=True)):
            first_indices, cell_indices = find_occupied_cells(bins[:, features])
            distances = find_nearest_points(
                bins[first_indices][:, features].astype(float), units.astype(float)
            )[0][cell_indices]
            is_closer = distances < min_distances
            labels[is_closer], min_distances[is_closer] = cluster, distances[is_closer]
        return labels


def _compute_trimmed_bounds(X: Matrix) -> Matrix:
    """Return bounds of shape (2, n_features), trimmed so that an outlier cannot force all other values into one bin."""
    minimum, lower_quantile, upper_quantile, maximum = np.quantile(
        X, [0, 0.01, 0.99, 1], axis=0, method="nearest"
    ).astype(float)
    margin = np.where(upper_quantile > lower_quantile, upper_quantile - lower_quantile, np.inf)
    return np.array(
        [np.maximum(minimum, lower_quantile - margin), np.minimum(maximum, upper_quantile + margin)]
    )


def _compute_max_intervals(X: Matrix, bounds: Matrix) -> Labels:
    """Return interval limits of one per value for discrete features, because empty intervals would split clusters."""
    differences = np.diff(np.sort(X, axis=0), axis=0)
    step_counts = np.rint(
        np.ptp(bounds, axis=0) / differences.min(axis=0, where=differences > 0, initial=np.inf)
    )
    # A feature with two or three values is probably categorical, so its values should not be adjacent.
    return np.where(
        (step_counts >= 3) & (step_counts < MAX_INTERVALS), step_counts + 1, MAX_INTERVALS
    ).astype(np.intp)
