"""scikit-learn's Isomap as a projection: an embedding that preserves geodesic distances."""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
lazy from sklearn import manifold
lazy from sklearn.neighbors import KNeighborsRegressor

from asom_cli.errors import InputError
from asom_cli.numeric.arrays import Data, Matrix, Seed, sample_row_indices
from asom_cli.numeric.threads import limit_blas_threads
from asom_cli.numeric.validation import check_count, create_rng

MAX_LANDMARKS = 1_500
INTERPOLATION_NEIGHBOURS = 5


def interpolate_embedding(X: Data, landmarks: Data, embedding: Matrix) -> Matrix:
    """Embed `X` as the inverse-distance-weighted mean `embedding` of each sample's nearest `landmarks`."""
    with limit_blas_threads():
        regressor = KNeighborsRegressor(min(INTERPOLATION_NEIGHBOURS, len(embedding)), weights="distance")
        return regressor.fit(landmarks, embedding).predict(X)


@dataclass(eq=False, repr=False)
class Isomap(BaseEstimator):
    """Isomap on at most `MAX_LANDMARKS` samples, as its cost is quadratic. Other samples are interpolated."""

    n_components: int = 2
    _: KW_ONLY
    n_neighbors: int = 10
    random_state: Seed = None

    def fit(self, X: Data) -> Self:
        check_count("n_components", self.n_components)
        check_count("n_neighbors", self.n_neighbors)
        if X.shape[0] <= self.n_components:
            raise InputError(
                f"Isomap requires more samples than n_components={self.n_components}; got {X.shape[0]}."
            )
        self.notes_: list[str] = []
        self.rows_ = X[
            sample_row_indices(X.shape[0], MAX_LANDMARKS, create_rng(self.random_state), self.notes_)
        ]
        # The iterative solver would start from numpy's global random state.
        isomap = manifold.Isomap(
            n_neighbors=min(self.n_neighbors, self.rows_.shape[0] - 1),
            n_components=self.n_components,
            eigen_solver="dense",
        )
        # Well-separated clusters give a disconnected neighbour graph, which Isomap completes with a warning.
        with limit_blas_threads(), warnings.catch_warnings(action="ignore"):
            self.coordinates_ = isomap.fit_transform(self.rows_.astype(np.float64))
        return self

    def transform(self, X: Data) -> Matrix:
        return interpolate_embedding(X, self.rows_, self.coordinates_)
