"""PCA as a projection, with its fitted state in plain arrays that a model file can store."""

from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from asom_cli.numeric.arrays import Data, Matrix, Seed
from asom_cli.numeric.low_rank import compute_pca
from asom_cli.numeric.threads import limit_blas_threads
from asom_cli.numeric.validation import check_count


@dataclass(eq=False, repr=False)
class PrincipalComponents(BaseEstimator):
    """Projection onto `n_components` principal components. The default, 2, matches the lattice of a SOM."""

    n_components: int = 2
    _: KW_ONLY
    random_state: Seed = None

    def fit(self, X: Data) -> Self:
        check_count("n_components", self.n_components)
        with limit_blas_threads():
            self.mean_, self.components_, _ = compute_pca(X, self.n_components)
        return self

    def transform(self, X: Data) -> Matrix:
        with limit_blas_threads():
            return X @ self.components_.T.astype(np.float64) - self.mean_ @ self.components_.T
