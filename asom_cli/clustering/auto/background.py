"""Detection of uniform background noise, independently of the number and the shape of the clusters."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from asom_cli.clustering.shared.base import SVD_N_COMPONENTS
from asom_cli.numeric.arrays import Matrix, Vector
from asom_cli.numeric.cleaning import rank_columns
from asom_cli.numeric.graph import GRAPH_KD_TREE_MAX_FEATURES, N_NEIGHBOURS

ISOLATION_NEIGHBOURS = 3
"""Few, so that the members of a very small cluster are not isolated."""
N_REFERENCES = 500
MIN_DENSITY_RATIO = 3
"""The foreground is at least this many times as dense as the background."""
MIN_CONTRAST = 30
"""The same ratio for the foreground's mean density. With less, the isolated samples are the clusters' own tails."""
MIN_BACKGROUND_FRACTION = 0.025
"""Fewer isolated samples can be small clusters, and are too few to distort the others."""


def find_background(X: Matrix, rng: np.random.Generator) -> Vector:
    """Return a mask of the samples that are as isolated as uniform random points in the bounding box of `X`.

    A sample's p-value is the fraction of such reference points that are closer to their nearest samples. Background
    p-values are uniform, so those above 1/2 estimate the background fraction (Storey 2002), and the threshold is
    where the density of the p-values falls to `MIN_DENSITY_RATIO` times that fraction.
    """
    n_samples, no_background = len(X), np.zeros(len(X), bool)
    if n_samples < 4 * N_NEIGHBOURS or X.shape[1] > SVD_N_COMPONENTS:
        return no_background
    X = X - X.mean(axis=0)
    uniform = rng.random((N_REFERENCES, X.shape[1]))[:, rank_columns(X)] * np.ptp(X, axis=0) + X.min(axis=0)
    # Round to observed values, because no sample can lie between the levels of a discrete feature.
    references = np.column_stack([_round_to_values(*pair) for pair in zip(uniform.T, X.T, strict=True)])
    algorithm = "kd_tree" if X.shape[1] <= GRAPH_KD_TREE_MAX_FEATURES else "brute"
    search = NearestNeighbors(n_neighbors=ISOLATION_NEIGHBOURS, algorithm=algorithm).fit(X)
    reference_distances = np.sort(search.kneighbors(references)[0].mean(axis=1))
    p_values = np.searchsorted(reference_distances, search.kneighbors()[0].mean(axis=1)) / N_REFERENCES
    background_fraction, sorted_p = 2 * np.mean(p_values > 0.5), np.sort(p_values)
    excess = np.arange(n_samples) / n_samples - MIN_DENSITY_RATIO * background_fraction * sorted_p
    threshold = sorted_p[excess.argmax()]
    is_background = p_values > threshold
    is_contrasted = 1 - is_background.mean() >= MIN_CONTRAST * background_fraction * threshold
    # The upper bound rejects uniform data, which is all background.
    if is_contrasted and MIN_BACKGROUND_FRACTION <= is_background.mean() <= 2 / 3:
        return is_background
    return no_background


def _round_to_values(targets: Vector, column: Vector) -> Vector:
    values = np.unique(column)
    return values[np.searchsorted((values[1:] + values[:-1]) / 2, targets)]
