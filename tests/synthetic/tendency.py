"""Helpers shared by the tests and the benchmark of cluster tendency."""

import numpy as np
from scipy.spatial.distance import pdist

from asom_cli.diagnostics import tendency
from asom_cli.diagnostics.sample import draw_sample


def assess_tendency(X, seed=0, imputation_mask=None):
    rng = np.random.default_rng(seed)
    return tendency.assess_tendency(draw_sample(X, rng, imputation_mask), rng).level


def make_gaussian_clusters(rng, n_clusters, cluster_size, n_features, distance):
    """Return spherical Gaussians, of which the nearest two are `distance` standard deviations apart."""
    centres = max(
        (rng.normal(size=(n_clusters, n_features)) for _ in range(50)), key=lambda c: pdist(c).min() / c.std()
    )
    centres *= distance / pdist(centres).min()
    return np.repeat(centres, cluster_size, axis=0) + rng.normal(size=(n_clusters * cluster_size, n_features))
