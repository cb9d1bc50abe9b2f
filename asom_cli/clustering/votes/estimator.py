"""Clustering by coordinate votes: a pair gets one vote for each feature in which it lies within d."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from functools import partial

import numpy as np

from asom_cli.clustering.shared.base import Clusterer
from asom_cli.clustering.shared.components import ComponentHierarchy, label_large_components
from asom_cli.clustering.shared.search import (
    SEARCH_MAX_SAMPLES,
    SearchSample,
    SettingCandidate,
    filter_by_cluster_count,
    get_min_cluster_weights,
)
from asom_cli.clustering.votes.windows import Windows, connect_by_boxes
from asom_cli.errors import InputError
from asom_cli.numeric.arrays import Labels, Matrix, Seed, Vector, sample_row_indices
from asom_cli.numeric.graph import build_minimum_spanning_tree
from asom_cli.numeric.nearest_neighbours import (
    assign_noise_points,
    find_nearest_cell_labels,
    find_nearest_labels,
    find_occupied_cells,
)
from asom_cli.numeric.validation import check_choice, check_count, check_number

PAIRWISE_MAX_SAMPLES = 3_000
PAIRWISE_MAX_DIFFERENCES = 250_000_000
"""Limit on n_samples² × n_features for one spanning tree. Above either limit, the pairwise form subsamples."""
LINEAR_MAX_FEATURES = 2
VOTE_FRACTIONS = (1.0, 0.9, 0.75, 0.55)
"""Candidate values of p, as fractions of n_features; each is a majority."""
WIDTH_DIVISOR = 1.25
MAX_WIDTHS = 50
MAX_BISECTIONS = 5
SEARCH_MAX_CELLS = 100_000
"""If `n_clusters` is None, the linear form tries no smaller width once this many cells are occupied."""


@dataclass(eq=False, repr=False)
class CoordinateVotes(Clusterer):
    """Clustering by the connected components of the sample pairs that differ by at most d in at least p features.

    New samples, and components below the minimum cluster weight, are assigned to the nearest cluster.

    Parameters
    ----------
    n_clusters : int or None, default=None
        Target number of clusters of the parameter search; the result can differ. None targets the count above 1
        that persists over the widest range of parameters.
    width : float or None, default=None
        Maximum difference d at which a feature votes for a pair. None searches for it.
    votes : int or None, default=None
        Minimum number of votes p that connects a pair. None tries 100%, 90%, 75% and 55% of the features.
    min_share : float or None, default=None
        Minimum fraction of the total sample weight in a cluster. None tries 25% and 5% of the mean cluster weight,
        or uses 2% of the total weight if `n_clusters` is None.
    form : {"auto", "pairwise", "linear"}, default="auto"
        "pairwise" compares all pairs of at most 3,000 samples. "linear" uses overlapping windows, in linear time.
        "auto" is "linear" for more than 3,000 samples with one or two features.
    intervals : int or None, default=None
        The linear form uses `intervals + 1` windows per feature. None makes the windows overlap by half.
    random_state : int, RandomState instance or None, default=None
        Seed of all random draws. Pass an int for reproducible results.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Cluster label of each training sample.
    cluster_centers_ : ndarray of shape (n_clusters_, n_dims)
        Weighted mean of each cluster. `n_dims` is `n_components` if `components_` is set, else `n_features`.
    width_ : float
        Value used for `width`.
    votes_ : int
        Value used for `votes`.
    form_ : {"pairwise", "linear"}
        Form used.
    points_ : ndarray of shape (n_points, n_dims)
        The fitted samples or, in the linear form, the coordinates of the occupied cells.
    point_labels_ : ndarray of shape (n_points,)
        Cluster label of each point.
    bounds_ : ndarray of shape (2, n_dims)
        Minimum and maximum of each feature. Set only by the linear form.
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
    width: float | None = None
    votes: int | None = None
    min_share: float | None = None
    form: str = "auto"
    intervals: int | None = None
    random_state: Seed = None

    def _fit(self, X: Matrix, weights: Vector, rng: np.random.Generator) -> Labels:
        n_features = X.shape[1]
        check_number("width", self.width)
        check_number("min_share", self.min_share, allow_zero=True, max_value=1)
        check_choice("form", self.form, ("auto", "pairwise", "linear"))
        check_count("votes", self.votes, optional=True)
        check_count("intervals", self.intervals, optional=True)
        check_number("votes", self.votes, max_value=n_features)
        vote_counts = {self.votes or int(np.ceil(fraction * n_features)) for fraction in VOTE_FRACTIONS}
        prefers_linear = len(X) > PAIRWISE_MAX_SAMPLES and n_features <= LINEAR_MAX_FEATURES
        self.form_ = ("linear" if prefers_linear else "pairwise") if self.form == "auto" else self.form
        fit_form = self._fit_linear if self.form_ == "linear" else self._fit_pairwise
        fit_form(X, weights, sorted(vote_counts, reverse=True), rng)
        self.notes_.append(
            f"Pairs within d = {self.width_:.3g} in p = {self.votes_} of {n_features} features are joined, "
            f"by the {self.form_} form."
        )
        return self._predict(X)

    def _fit_pairwise(
        self, X: Matrix, weights: Vector, vote_counts: list[int], rng: np.random.Generator
    ) -> None:
        """Fit with one spanning tree per p: a pair has p votes if its p-th smallest difference is at most d."""
        max_samples = min(PAIRWISE_MAX_SAMPLES, int(np.sqrt(PAIRWISE_MAX_DIFFERENCES / X.shape[1])))
        indices = sample_row_indices(len(X), max_samples, rng, self.notes_)
        self.points_, weights = X[indices], weights[indices]
        min_weights, nodes = (
            get_min_cluster_weights(weights, self.n_clusters, self.min_share),
            np.arange(len(indices)),
        )
        trees = {
            p: ComponentHierarchy(
                weights, *build_minimum_spanning_tree(self.points_, partial(_compute_ranked_differences, p))
            )
            for p in vote_counts
        }
        candidates = [
            vote_candidate
            for p, tree in trees.items()
            for vote_candidate in tree.generate_candidates(p, min_weights, nodes, self.width)
        ]
        shortlist = filter_by_cluster_count(candidates, self.n_clusters)
        best_candidate = max(shortlist, key=lambda candidate: (candidate.persistence, candidate.coverage))
        # The Euclidean neighbour graph can only compare settings in which every feature must vote.
        if best_candidate.setting[0] == X.shape[1]:
            unanimous_candidates = (
                candidate for candidate in shortlist if candidate.setting[0] == X.shape[1]
            )
            best_candidate = SearchSample(self.points_, weights).select_candidate(
                unanimous_candidates, self.n_clusters
            )
        self.votes_, self.width_ = int(best_candidate.setting[0]), float(best_candidate.setting[1])
        self.point_labels_ = assign_noise_points(self.points_, best_candidate.get_labels())

    def _fit_linear(
        self, X: Matrix, weights: Vector, vote_counts: list[int], rng: np.random.Generator
    ) -> None:
        X = np.asfortranarray(X)
        self.bounds_ = np.array([X.min(axis=0), X.max(axis=0)], np.float64)
        indices = sample_row_indices(len(X), SEARCH_MAX_SAMPLES, rng)
        sample = SearchSample(X[indices], weights[indices])
        results = [
            vote_candidate
            for p in vote_counts
            for vote_candidate in self._search_widths(X, weights, indices, p, self.width or sample.radius)
        ]
        candidates = [candidate for candidate in results if candidate is not None]
        if None in results and all(candidate.n_clusters < (self.n_clusters or 2) for candidate in candidates):
            raise InputError(
                f"form='linear' exceeds its limit on window combinations with {X.shape[1]} features. "
                "Set form to 'pairwise', or use fewer features or intervals."
            )
        best_candidate = sample.select_candidate(candidates, self.n_clusters)
        self.votes_, self.width_ = int(best_candidate.setting[0]), float(best_candidate.setting[1])
        windows = Windows(self.bounds_, self.width_, self.intervals)
        self.points_, _, component_labels, cell_weights = _connect_cells(X, weights, windows, self.votes_)
        labels = label_large_components(component_labels, cell_weights, best_candidate.setting[2])
        self.point_labels_ = assign_noise_points(self.points_ * windows.step, labels)

    def _search_widths(
        self, X: Matrix, weights: Vector, indices: Labels, p: int, width: float
    ) -> Iterator[SettingCandidate | None]:
        """Yield candidates for decreasing widths, until coverage is too low or `n_clusters` is reached.

        A step that overshoots `n_clusters` is bisected. None is yielded for a width that exceeds the cost limits.
        """
        k, min_weights = self.n_clusters, get_min_cluster_weights(weights, self.n_clusters, self.min_share)
        upper_width, lower_width, bisections = width, 0.0, 0
        for _ in range(1 if self.width else MAX_WIDTHS):
            windows = Windows(self.bounds_, width, self.intervals)
            if not windows.is_within_limits(p, len(X)):
                yield None
                width /= WIDTH_DIVISOR
                continue
            cells, cell_indices, component_labels, cell_weights = _connect_cells(X, weights, windows, p)
            # The largest minimum weight comes last, so its result controls the search.
            for min_weight in min_weights:
                labels = label_large_components(component_labels, cell_weights, min_weight)
                count, coverage = int(labels.max()) + 1, cell_weights[labels >= 0].sum() / weights.sum()
                yield SettingCandidate(
                    (p, width, min_weight), count, coverage, coverage**4, labels[cell_indices[indices]].copy
                )
            if (
                count == k
                or bisections == MAX_BISECTIONS
                or (not k and (coverage < 0.5 or len(cells) > SEARCH_MAX_CELLS))
            ):
                return
            if coverage < 0.3 or (k and count > k):
                lower_width = width
            else:
                upper_width = width
            bisections += lower_width > 0
            width = np.sqrt(upper_width * lower_width) if lower_width else width / WIDTH_DIVISOR

    def _predict(self, X: Matrix) -> Labels:
        if self.form_ == "pairwise":
            return find_nearest_labels(X, self.points_, self.point_labels_)
        windows = Windows(self.bounds_, self.width_, self.intervals)
        cells = windows.compute_cells(X)
        return find_nearest_cell_labels(cells, self.points_, self.point_labels_, np.inf, windows.step)


def _compute_ranked_differences(rank: int, offsets: Matrix, upper_bounds: Vector) -> Vector:
    """Return each column's `rank`-th smallest absolute offset. Values above `upper_bounds` may be clipped to it."""
    differences = np.abs(offsets, out=offsets)
    if rank in (1, len(differences)):
        return differences.min(axis=0) if rank == 1 else differences.max(axis=0)
    lengths, improved_indices = (
        upper_bounds.copy(),
        np.flatnonzero((differences < upper_bounds).sum(axis=0, dtype=np.int32) >= rank),
    )
    lengths[improved_indices] = np.partition(differences[:, improved_indices], rank - 1, axis=0)[rank - 1]
    return lengths


def _connect_cells(
    X: Matrix, weights: Vector, windows: Windows, p: int
) -> tuple[Matrix, Labels, Labels, Vector]:
    """Return the occupied cells, each sample's cell index, and each cell's component label and weight.

    A cell is a set of samples that lie in the same windows.
    """
    cells = windows.compute_cells(X)
    indices, cell_indices = find_occupied_cells(cells)
    component_labels, is_in_box = connect_by_boxes(*windows.find_window_range(X[indices]), p)
    return cells[indices], cell_indices, component_labels, np.bincount(cell_indices, weights) * is_in_box
