"""Adapters from third-party clusterers and transformers to asom's interfaces."""

import inspect
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import get_tags

from asom_cli.clustering.gmm import repeat_indices_by_weight
from asom_cli.clustering.shared.base import SVD_N_COMPONENTS, Clusterer, WeightedSamples
from asom_cli.errors import InputError
from asom_cli.methods.external.classes import create_estimator, load_class
from asom_cli.methods.external.isolation import isolate_external_code
from asom_cli.methods.projections.isomap import interpolate_embedding
from asom_cli.methods.projections.pca import PrincipalComponents
from asom_cli.numeric.arrays import Data, Labels, Matrix, Seed, Vector, sample_row_indices, to_dense
from asom_cli.numeric.validation import create_rng, draw_seed

MAX_TRANSDUCTIVE_SAMPLES = 20_000
"""Estimators without `predict` or `transform` are usually quadratic, so they are fitted on a subsample."""


@dataclass(eq=False, repr=False)
class ExternalClusterer(Clusterer):
    """If the estimator has no `predict`, a new sample is assigned the cluster of its nearest training sample."""

    n_clusters: int | None = None
    _: KW_ONLY
    reference: Any = None
    params: Any = None
    random_state: Seed = None

    def _fit_validated(self, points: WeightedSamples) -> Self:
        self.takes_sparse = _accepts_sparse(create_estimator(self.reference, self.params))
        return super()._fit_validated(points)

    def _fit(self, X: Data, weights: Vector, rng: np.random.Generator) -> Labels:
        optional_params = {"random_state": draw_seed(rng)}
        if self.n_clusters:
            # scikit-learn's mixtures call it n_components.
            parameters = inspect.signature(load_class(self.reference)).parameters
            optional_params["n_clusters" if "n_clusters" in parameters else "n_components"] = self.n_clusters
        self.estimator_ = create_estimator(self.reference, self.params, **optional_params)
        fit = getattr(self.estimator_, "fit", None) or self.estimator_.fit_predict
        uses_sample_weight = np.ptp(weights) > 0 and "sample_weight" in inspect.signature(fit).parameters
        row_indices = np.arange(len(weights)) if uses_sample_weight else repeat_indices_by_weight(weights)
        if not hasattr(self.estimator_, "predict"):
            row_indices = row_indices[
                sample_row_indices(len(row_indices), MAX_TRANSDUCTIVE_SAMPLES, rng, self.notes_)
            ]
        raw_labels = self._fit_labels(
            X[row_indices], {"sample_weight": weights[row_indices]} if uses_sample_weight else {}
        )
        self.cluster_labels_ = np.array(
            [label for label in np.unique(raw_labels) if isinstance(label, str) or label >= 0]
        )
        labels = self._encode_labels(raw_labels)
        if not hasattr(self.estimator_, "predict"):
            self.neighbour_index_, self.training_labels_ = (
                NearestNeighbors(n_neighbors=1).fit(X[row_indices]),
                labels,
            )
            self.notes_.append(
                "It has no `predict`, so a new sample gets the cluster of the nearest training sample."
            )
        return labels if np.array_equal(row_indices, np.arange(len(weights))) else self._predict(X)

    def _fit_labels(self, X: Data, fit_params: dict[str, Vector]) -> Vector:
        estimator = self.estimator_
        with isolate_external_code(self.reference["name"]):
            if hasattr(estimator, "fit_predict"):
                raw_labels = estimator.fit_predict(X, **fit_params)
            else:
                estimator.fit(X, **fit_params)
                raw_labels = estimator.labels_ if hasattr(estimator, "labels_") else estimator.predict(X)
        return self._validate_labels(raw_labels, X)

    def _predict(self, X: Data) -> Labels:
        if hasattr(self, "neighbour_index_"):
            return self.training_labels_[self.neighbour_index_.kneighbors(X, return_distance=False)[:, 0]]
        with isolate_external_code(self.reference["name"]):
            return self._encode_labels(self._validate_labels(self.estimator_.predict(X), X))

    def _validate_labels(self, raw_labels: Any, X: Data) -> Vector:
        if np.shape(raw_labels) != X.shape[:1]:
            name = self.reference["name"]
            raise InputError(
                f"{name} returned labels of shape {np.shape(raw_labels)}; expected {X.shape[:1]}."
            )
        return np.asarray(raw_labels)

    def _encode_labels(self, raw_labels: Vector) -> Labels:
        """Return consecutive labels from 0. Negative labels, and those absent from the training set, become -1."""
        return np.where(
            np.isin(raw_labels, self.cluster_labels_), np.searchsorted(self.cluster_labels_, raw_labels), -1
        )


@dataclass(eq=False, repr=False, kw_only=True)
class ExternalTransformer(BaseEstimator):
    """If the estimator has no `transform`, a new sample is interpolated from its nearest training samples."""

    reference: Any = None
    params: Any = None
    random_state: Seed = None

    def fit(self, X: Data) -> Self:
        rng, self.notes_ = create_rng(self.random_state), list[str]()
        self.estimator_ = create_estimator(self.reference, self.params, random_state=draw_seed(rng))
        self.reduction_ = None
        if sparse.issparse(X) and not _accepts_sparse(self.estimator_) and X.shape[1] > SVD_N_COMPONENTS:
            self.reduction_ = PrincipalComponents(SVD_N_COMPONENTS, random_state=draw_seed(rng)).fit(X)
            self.notes_.append(
                f"The projection received {SVD_N_COMPONENTS} principal components of the sparse input."
            )
        X = self._prepare_input(X)
        with isolate_external_code(self.reference["name"]):
            if hasattr(self.estimator_, "transform"):
                self.estimator_.fit(X)
            else:
                self.training_samples_ = X[
                    sample_row_indices(X.shape[0], MAX_TRANSDUCTIVE_SAMPLES, rng, self.notes_)
                ]
                self.coordinates_ = to_dense(self.estimator_.fit_transform(self.training_samples_))
        return self

    def transform(self, X: Data) -> Matrix:
        X = self._prepare_input(X)
        with isolate_external_code(self.reference["name"]):
            if hasattr(self, "training_samples_"):
                embedding = interpolate_embedding(X, self.training_samples_, self.coordinates_)
            else:
                embedding = to_dense(self.estimator_.transform(X)).astype(np.float64)
        if embedding.ndim != 2 or len(embedding) != X.shape[0] or not np.isfinite(embedding).all():
            raise InputError(
                f"{self.reference['name']} must return finite values of shape ({X.shape[0]}, n_components); "
                f"got shape {embedding.shape}."
            )
        return embedding

    def _prepare_input(self, X: Data) -> Data:
        if self.reduction_:
            return self.reduction_.transform(X)
        # Copy, because the estimator may modify its input, which other methods share.
        return (X if _accepts_sparse(self.estimator_) else to_dense(X)).copy()


def _accepts_sparse(estimator: Any) -> bool:
    with isolate_external_code(type(estimator).__name__):
        return isinstance(estimator, BaseEstimator) and get_tags(estimator).input_tags.sparse
