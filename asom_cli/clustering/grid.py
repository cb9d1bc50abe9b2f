"""Grid-based clustering: dense cells joined by adjacency (Tan, Steinbach and Kumar, algorithm 9.4)."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass

import numpy as np
from scipy.spatial import KDTree

from asom_cli.clustering.shared.base import Clusterer
from asom_cli.clustering.shared.components import ComponentHierarchy
from asom_cli.clustering.shared.search import (
    SEARCH_MAX_SAMPLES,
    SearchSample,
    SettingCandidate,
    get_min_cluster_weights,
)
from asom_cli.errors import InputError
from asom_cli.numeric.arrays import Data, Labels, Matrix, Seed, Vector, sample_row_indices
from asom_cli.numeric.nearest_neighbours import find_nearest_cell_labels, find_occupied_cells
from asom_cli.numeric.validation import check_choice, check_count, check_number

ADJACENCY_NORMS = {"corners": np.inf, "faces": 1}
MAX_AXES = 6
WIDTH_COUNTS = (48, 16)
FINE_SEARCH_MAX_SAMPLES = 10_000
"""Up to this sample count more widths are tried, because sparsely filled cells are sensitive to their boundaries."""
SEARCH_MAX_ADJACENT_CELLS = 1_000_000
"""The search tries no finer grid once the occupied cells have this many adjacent cells in total."""


@dataclass(eq=False, repr=False)
class GridClustering(Clusterer):
    """Clustering by the connected components of the dense cells of a regular grid.

    Parameters
    ----------
    n_clusters : int or None, default=None
        Target number of clusters of the parameter search; the result can differ. None targets the count above 1
        that persists over the widest range of parameters.
    width : float or None, default=None
        Side length of a cell. None searches for it.
    threshold : float or None, default=None
        Minimum total sample weight of a dense cell. None searches for it.
    min_share : float or None, default=None
        Minimum fraction of the total sample weight in a cluster. None tries 25% and 5% of the mean cluster weight,
        or uses 2% of the total weight if `n_clusters` is None.
    adjacency : {"corners", "faces"}, default="corners"
        Whether cells are adjacent if they share at least a corner, or only if they share a face.
    reach : float, default=2.0
        Maximum distance, in cells, at which a sample outside the clusters is assigned to the nearest one. More
        distant samples are noise.
    axes : int, default=4
        Input with more features is reduced to this many components, because in high dimensions each sample has its
        own cell. At most 6.
    resolution : float, default=0.0
        Spacing of a lattice on which the samples lie. The search tries no smaller `width`.
    random_state : int, RandomState instance or None, default=None
        Seed of all random draws. Pass an int for reproducible results.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Cluster label of each training sample; -1 is noise.
    cluster_centers_ : ndarray of shape (n_clusters_, n_dims)
        Weighted mean of each cluster. `n_dims` is `n_components` if `components_` is set, else `n_features`.
    width_, threshold_ : float
        Values used for `width` and `threshold`.
    origin_ : ndarray of shape (n_dims,)
        Lower corner of the grid.
    cells_ : ndarray of shape (n_cells, n_dims)
        Integer-valued coordinates of the cells that belong to a cluster.
    cell_labels_ : ndarray of shape (n_cells,)
        Cluster label of each cell.
    components_ : ndarray of shape (n_components, n_features) or None
        Truncated SVD components for input with more than `axes` features; otherwise None.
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
    threshold: float | None = None
    min_share: float | None = None
    adjacency: str = "corners"
    reach: float = 2.0
    axes: int = 4
    resolution: float = 0.0
    random_state: Seed = None

    def _get_component_count(self, X: Data) -> int | None:
        check_count("axes", self.axes)
        if self.axes > MAX_AXES:
            raise InputError(
                f"axes must be at most {MAX_AXES}, got {self.axes}. For subspace clusters, use clique."
            )
        return self.axes if X.shape[1] > self.axes else None

    def _fit(self, X: Matrix, weights: Vector, rng: np.random.Generator) -> Labels:
        check_number("width", self.width)
        check_number("threshold", self.threshold, allow_zero=True)
        check_number("min_share", self.min_share, allow_zero=True, max_value=1)
        check_number("reach", self.reach, allow_zero=True)
        check_choice("adjacency", self.adjacency, ADJACENCY_NORMS)
        self.origin_ = X.min(axis=0).astype(np.float64)
        sample_indices = sample_row_indices(len(X), SEARCH_MAX_SAMPLES, rng)
        sample = SearchSample(X[sample_indices], weights[sample_indices])
        best_candidate = sample.select_candidate(
            self._generate_candidates(X, weights, sample_indices, sample), self.n_clusters
        )
        width, level, min_weight = best_candidate.setting
        self.width_, self.threshold_ = float(width), float(-level)

        cells, _, hierarchy = self._build_grid(X, weights, width)
        labels = hierarchy.get_labels(level, min_weight)
        self.cells_, self.cell_labels_ = cells[labels >= 0], labels[labels >= 0]
        self.notes_.append(f"The cell width is {width:.3g}, and the density threshold {self.threshold_:.3g}.")
        return self._predict(X)

    def _generate_candidates(
        self, X: Matrix, weights: Vector, sample_indices: Labels, sample: SearchSample
    ) -> Iterator[SettingCandidate]:
        min_width = max(min(sample.median_core_distance, sample.radius / 4) / 3, self.resolution)
        n_widths = WIDTH_COUNTS[len(X) > FINE_SEARCH_MAX_SAMPLES]
        widths = np.unique(np.geomspace(min_width, max(sample.radius / 1.5, min_width), n_widths))[::-1]
        min_weights = get_min_cluster_weights(weights, self.n_clusters, self.min_share)
        level = None if self.threshold is None else -self.threshold
        for width in [self.width] if self.width else widths:
            cells, cell_indices, hierarchy = self._build_grid(X, weights, width)
            yield from hierarchy.generate_candidates(width, min_weights, cell_indices[sample_indices], level)
            if len(cells) * 3 ** X.shape[1] > SEARCH_MAX_ADJACENT_CELLS:
                break

    def _build_grid(
        self, X: Matrix, weights: Vector, width: float
    ) -> tuple[Matrix, Labels, ComponentHierarchy]:
        """Return the occupied cells, each sample's cell index, and the hierarchy whose levels are negated densities."""
        coordinates = self._compute_cell_coordinates(X, width)
        first_indices, cell_indices = find_occupied_cells(coordinates)
        cells, density = coordinates[first_indices], np.bincount(cell_indices, weights)
        edges = KDTree(cells).query_pairs(1, p=ADJACENCY_NORMS[self.adjacency], output_type="ndarray")
        return cells, cell_indices, ComponentHierarchy(density, edges, -density[edges].min(axis=1), -density)

    def _compute_cell_coordinates(self, X: Matrix, width: float) -> Matrix:
        return np.floor(np.subtract(X, self.origin_, order="F") / width)

    def _predict(self, X: Matrix) -> Labels:
        coordinates = self._compute_cell_coordinates(X, self.width_)
        return find_nearest_cell_labels(coordinates, self.cells_, self.cell_labels_, self.reach, np.ones(1))
