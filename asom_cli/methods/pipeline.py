"""`run_method`, which fits a method for `MapClustering`, `asom fit` and every fold of an experiment."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, Self

import numpy as np

from asom_cli.clustering.shared.base import Clusterer, WeightedSamples
from asom_cli.errors import InputError, format_suggestion
from asom_cli.methods.projections.base import AsymmetricSamples, Projection
from asom_cli.methods.projections.neurons import NEURON_SPACES
from asom_cli.methods.registry import Method
from asom_cli.numeric.arrays import Data, Labels, Matrix, Seed
from asom_cli.numeric.validation import check_choice, create_rng, draw_seed
from asom_cli.som.coefficients import Density


@dataclass(frozen=True)
class Resources:
    """The seed and the number of threads of one run of a method."""

    seed: tuple[int, ...]
    n_jobs: int | None

    @classmethod
    def from_random_state(cls, random_state: Seed, n_jobs: int | None) -> Self:
        """Return the resources of an estimator. Its random streams are those of an experiment's fit on all samples."""
        seed = (
            random_state if isinstance(random_state, Integral | int) else draw_seed(create_rng(random_state))
        )
        return cls((int(seed), 0), n_jobs)

    def create_rng(self, stream_name: str) -> np.random.Generator:
        """Return an independent generator for `stream_name`, so that skipping a cached step affects no other."""
        return np.random.default_rng([*self.seed, zlib.crc32(stream_name.encode())])

    def build_estimator(
        self, name: str, estimator_class: type, params: Mapping[str, Any], stream_name: str
    ) -> Any:
        """Return an `estimator_class` with `params`, and with default `random_state` and `n_jobs` if it has them.

        Raise InputError, which refers to the estimator as `name`, for an unknown key in `params`.
        """
        estimator = estimator_class()
        valid_params = estimator.get_params()
        if unknown_keys := [key for key in params if key not in valid_params]:
            raise InputError(
                f"{name} has no parameter '{unknown_keys[0]}'. {format_suggestion(unknown_keys[0], valid_params)}"
            )
        defaults = {"random_state": draw_seed(self.create_rng(stream_name)), "n_jobs": self.n_jobs}
        return estimator.set_params(
            **{key: defaults[key] for key in defaults if key in valid_params} | {**params}
        )


@dataclass(frozen=True)
class MethodSettings:
    """The parameters of a method. `clusterer` and `projection` are keyword arguments of those estimators."""

    n_clusters: int | None = None
    clusterer: Mapping[str, Any] = field(default_factory=dict)
    projection: Mapping[str, Any] = field(default_factory=dict)
    space: str = "lattice"
    hit_weights: bool = True


@dataclass(frozen=True)
class FittedMethod:
    """A fitted projection and clusterer. `neuron_labels` is None unless the method clusters neurons."""

    method: Method
    projector: Any
    """The fitted estimator of the projection, or None."""
    clusterer: Clusterer
    space: str
    neuron_labels: Labels | None = None

    def transform(self, X: Data) -> Data:
        """Return the embedding of `X`: its BMU indices, its projected coordinates, or `X` without a projection."""
        return self.method.projection.transform(self.projector, X) if self.method.projection else X

    def predict(self, embedding: Data) -> Labels:
        """Return the cluster of each sample from its `embedding`, the result of `transform`."""
        return (
            self.clusterer.predict(embedding) if self.neuron_labels is None else self.neuron_labels[embedding]
        )

    def compute_centroid_distances(self, embedding: Data) -> Matrix:
        """Return the distances to the centroids in the clustered space, with shape (n_samples, n_clusters)."""
        if projection := self.method.projection:
            return projection.compute_centroid_distances(
                self.clusterer, self.projector, embedding, self.space
            )
        return self.clusterer.compute_centroid_distances(embedding)


def attach_density(samples: WeightedSamples, density: Density | None) -> WeightedSamples:
    """Return `samples` with the coefficients a and max ρ of `density`, or unchanged if that is None."""
    if density is None:
        return samples
    density_fields = {"coefficients": density.coefficients, "max_density": density.counts.max()}
    return AsymmetricSamples(**vars(samples) | density_fields, density=density)


def fit_projection(
    projection: Projection, params: Mapping[str, Any], samples: WeightedSamples, resources: Resources
) -> Any:
    """Return the fitted estimator of `projection`.

    All projections use one random stream, so that "som" and "asom" differ only by the coefficients.
    """
    return projection.fit(
        resources.build_estimator(projection.config_section, projection.estimator, params, "map"), samples
    )


def run_method(
    method: Method,
    settings: MethodSettings,
    samples: WeightedSamples,
    resources: Resources,
    cached_projection: tuple[Any, Data] | None = None,
) -> tuple[FittedMethod, Data, Labels]:
    """Project and cluster `samples`. Return the fitted method, the embedding and the cluster labels.

    `cached_projection` is a fitted projector and its embedding of `samples`, which are then not recomputed.
    """
    check_choice("space", settings.space, NEURON_SPACES)
    params = {"n_clusters": settings.n_clusters, **settings.clusterer}
    clusterer = resources.build_estimator(
        method.clusterer_name, method.clusterer, params, method.clusterer_name
    )
    if not (projection := method.projection):
        labels = clusterer.fit_samples(samples).labels_
        return FittedMethod(method, None, clusterer, settings.space), samples.X, labels
    if (
        method.is_map_based
        and settings.space == "lattice"
        and "resolution" in clusterer.get_params().keys() - params
    ):
        clusterer.set_params(resolution=1.0)
    if cached_projection is None:
        projector = fit_projection(projection, settings.projection, samples, resources)
        embedding = projection.transform(projector, samples.X)
    else:
        projector, embedding = cached_projection
    labels = projection.fit_clusterer(
        clusterer, samples, projector, embedding, settings.space, settings.hit_weights
    )
    neuron_labels = clusterer.labels_ if method.is_map_based else None
    return FittedMethod(method, projector, clusterer, settings.space, neuron_labels), embedding, labels
