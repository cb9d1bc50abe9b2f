"""The self-organizing map as a projection: the clusterer is fitted to the neurons instead of the samples."""

import numpy as np

from asom_cli.clustering.shared.base import Clusterer, WeightedSamples
from asom_cli.errors import InputError
from asom_cli.methods.projections.base import AsymmetricSamples, Projection
from asom_cli.numeric.arrays import Data, Labels, Matrix, Vector
from asom_cli.numeric.radius_counts import count_references_within
from asom_cli.som.estimator import SOM

NEURON_SPACES = ("lattice", "prototypes")


class NeuronProjection(Projection):
    """Embeds each sample as the index of its best-matching unit. `uses_coefficients` selects the asymmetric SOM."""

    is_map = True

    def fit(self, projector: SOM, samples: WeightedSamples) -> SOM:
        weights = samples.weights * samples.coefficients if self.uses_coefficients else samples.weights
        return projector.fit(samples.X, sample_weight=weights)

    def transform(self, projector: SOM, X: Data) -> Labels:
        return projector.predict(X)

    def fit_clusterer(
        self,
        clusterer: Clusterer,
        samples: WeightedSamples,
        projector: SOM,
        embedding: Labels,
        space: str,
        hit_weights: bool,
    ) -> Labels:
        """Cluster the neurons. Cluster sizes count samples with `hit_weights` (eq. 3), and else neurons (eq. 10)."""
        points, bmus = _get_neuron_points(projector, space), embedding
        weights = np.bincount(bmus, samples.weights, len(points)) if hit_weights else np.ones(len(points))
        if (clusterer.n_clusters or 0) > (n_occupied := np.count_nonzero(weights)):
            raise InputError(
                f"Cannot form {clusterer.n_clusters} clusters: the {len(bmus)} samples occupy only {n_occupied} of "
                f"the map's {len(points)} neurons. Request fewer clusters, or use a larger map."
            )
        coefficients: Vector | None = None
        if clusterer.uses_coefficients:
            assert isinstance(samples, AsymmetricSamples)
            coefficients = (
                _average_coefficients_by_bmu(samples, bmus, weights)
                if hit_weights
                else _compute_prototype_coefficients(samples, bmus, projector)
            )
        neuron_labels = clusterer.fit_samples(
            WeightedSamples(points, weights, coefficients, samples.max_density)
        ).labels_
        return neuron_labels[bmus]

    def compute_centroid_distances(
        self, clusterer: Clusterer, projector: SOM, embedding: Labels, space: str
    ) -> Matrix:
        return clusterer.compute_centroid_distances(_get_neuron_points(projector, space))[embedding]


def _get_neuron_points(som: SOM, space: str) -> Matrix:
    return som.lattice_.coordinates if space == "lattice" else som.prototypes_


def _average_coefficients_by_bmu(samples: WeightedSamples, bmus: Labels, neuron_weights: Vector) -> Vector:
    """Return a_z for each neuron z as the weighted mean coefficient of its samples, or 0 if it has none."""
    coefficient_sums = np.bincount(bmus, samples.weights * samples.coefficients, len(neuron_weights))
    return coefficient_sums / np.where(neuron_weights > 0, neuron_weights, 1)


def _compute_prototype_coefficients(samples: AsymmetricSamples, bmus: Labels, som: SOM) -> Vector:
    """Return a_z for each neuron z by eq. 1 and 2 at its prototype, with a neighbour count of at least 1.

    The user's own coefficients are undefined at a prototype, so a_z is their mean over the neuron's samples, or
    the smallest coefficient if it has none.
    """
    if (tau := samples.density.tau) is None:
        hits = np.bincount(bmus, samples.weights, len(som.prototypes_))
        return np.maximum(_average_coefficients_by_bmu(samples, bmus, hits), samples.coefficients.min())
    counts = count_references_within(som.prototypes_, samples.X, tau, samples.weights, som.n_jobs)
    return samples.density.compute_coefficients(np.maximum(counts, 1))
