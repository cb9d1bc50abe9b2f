"""The display map: a SOM that only visualizes the clusters of a method that does not cluster neurons."""

from typing import Any

import numpy as np
from scipy import sparse

from asom_cli.methods.pipeline import Resources
from asom_cli.numeric.arrays import Data, Labels, Vector, draw_weighted_sample
from asom_cli.numeric.nearest_centroids import find_nearest_centroids
from asom_cli.numeric.threads import limit_blas_threads
from asom_cli.numeric.validation import create_rng
from asom_cli.som.estimator import SOM

DISPLAY_MAP_MAX_SAMPLES = 40_000
"""The subsample size for a display map with the default `shape` and `sampling`."""


def get_som_params(template: SOM | None) -> dict[str, Any]:
    """Return the keyword arguments of `template`, except `random_state` and `n_jobs`, which `Resources` supplies."""
    params = {} if template is None else template.get_params()
    return {name: value for name, value in params.items() if name not in ("random_state", "n_jobs")}


def fit_display_map(
    template: SOM | None, X: Data, weights: Vector, resources: Resources
) -> tuple[SOM, Labels]:
    """Return a SOM with the parameters of `template` fitted to `X`, and the best-matching unit of each sample."""
    som = resources.build_estimator("som", SOM, get_som_params(template), "map")
    row_indices: Labels | slice = slice(None)
    if som.sampling and som.shape is None and len(weights) > DISPLAY_MAP_MAX_SAMPLES:
        row_indices, weights = draw_weighted_sample(
            weights, DISPLAY_MAP_MAX_SAMPLES, create_rng(som.random_state)
        )
    with limit_blas_threads():
        return som, som.fit(X[row_indices], sample_weight=weights).predict(X)


def compute_majority_labels(som: SOM, bmus: Labels, labels: Labels, weights: Vector) -> Labels:
    """Return the weighted majority of `labels` among the samples of each neuron, with shape (n_neurons,).

    A neuron without samples takes the label of the nearest prototype that has samples. Noise (-1) is a label.
    """
    shape = (len(som.prototypes_), labels.max() + 2)
    votes: Data
    if shape[0] * shape[1] <= len(bmus):
        votes = np.bincount(bmus * shape[1] + labels + 1, weights, shape[0] * shape[1]).reshape(shape)
    else:
        votes = sparse.csr_array((weights, (bmus, labels + 1)), shape)
    is_occupied = votes.sum(axis=1) > 0
    neuron_labels = votes.argmax(axis=1) - 1
    if not is_occupied.all():
        nearest_occupied = find_nearest_centroids(som.prototypes_[~is_occupied], som.prototypes_[is_occupied])
        neuron_labels[~is_occupied] = neuron_labels[is_occupied][nearest_occupied]
    return neuron_labels
