"""The base projection, which embeds the samples with a scikit-learn transformer."""

from dataclasses import dataclass, replace
from typing import Any

from sklearn.base import BaseEstimator

from asom_cli.clustering.shared.base import Clusterer, WeightedSamples
from asom_cli.numeric.arrays import Data, Labels, Matrix
from asom_cli.som.coefficients import Density


@dataclass(frozen=True, kw_only=True)
class AsymmetricSamples(WeightedSamples):
    """Samples with the `density` from which their coefficients were computed."""

    density: Density


@dataclass(frozen=True)
class Projection:
    """A stateless entry of the `PROJECTIONS` registry. The fitted state is in the projector that `fit` returns."""

    estimator: type[BaseEstimator]
    config_section: str
    """The config key of the estimator's parameters."""
    uses_coefficients: bool = False

    is_map = False

    def fit(self, projector: Any, samples: WeightedSamples) -> Any:
        """Fit `projector`, an instance of `estimator`, to `samples`, and return it."""
        return projector.fit(samples.X)

    def transform(self, projector: Any, X: Data) -> Data:
        """Return the embedding of `X` by the fitted `projector`."""
        return projector.transform(X)

    def fit_clusterer(
        self,
        clusterer: Clusterer,
        samples: WeightedSamples,
        projector: Any,
        embedding: Data,
        space: str,
        hit_weights: bool,
    ) -> Labels:
        """Fit `clusterer` to the `embedding` of `samples`, and return the cluster of each sample."""
        return clusterer.fit_samples(replace(samples, X=embedding, feature_names=None)).labels_

    def compute_centroid_distances(
        self, clusterer: Clusterer, projector: Any, embedding: Data, space: str
    ) -> Matrix:
        """Return the distances from `embedding` to the centroids, with shape (n_samples, n_clusters)."""
        return clusterer.compute_centroid_distances(embedding)
