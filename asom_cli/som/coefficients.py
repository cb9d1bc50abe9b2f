"""The asymmetric coefficients a (eq. 1), from the neighbour counts ρ (eq. 2)."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from asom_cli.errors import InputError
from asom_cli.numeric.arrays import Data, Seed, Vector, compute_squared_norms, sample_row_indices
from asom_cli.numeric.radius_counts import count_neighbours, count_references_within
from asom_cli.numeric.threads import split_into_blocks
from asom_cli.numeric.validation import (
    CHECK_ARRAY_PARAMS,
    canonicalize_sparse,
    check_count,
    create_rng,
    validate_weights,
)

TAU_QUANTILE = 0.05
TAU_MAX_PAIRS = 50_000
EXACT_DENSITY_MAX_SAMPLES = 50_000
"""Above this `n_samples`, the estimators estimate ρ from a subsample."""
DENSITY_SUBSAMPLE_SIZE = 5_000
MAX_COEFFICIENT_EXPONENT = 4
"""The limit of its magnitude. With ρ up to 10⁹, every coefficient is then positive in float32."""


@dataclass(frozen=True)
class Density:
    """The neighbour count ρ of each sample, and the radius τ of those counts."""

    tau: float | None
    """None if `counts` are the user's own coefficients."""
    counts: Vector
    is_estimated: bool = False
    exponent: float = 1.0

    @classmethod
    def from_coefficients(cls, coefficients: ArrayLike, n_samples: int) -> Self:
        """Return the density in which the user's `coefficients` replace ρ."""
        counts = validate_weights("coefficients", coefficients, n_samples)
        if not counts.all():
            raise InputError(f"coefficients must be positive; got 0 at index {counts.argmin()}.")
        return cls(None, counts)

    def with_exponent(self, exponent: float) -> Self:
        if not isinstance(exponent, Real | float) or not abs(exponent) <= MAX_COEFFICIENT_EXPONENT:
            raise InputError(
                f"coefficient_exponent must be a number between -{MAX_COEFFICIENT_EXPONENT} and "
                f"{MAX_COEFFICIENT_EXPONENT}; got {exponent!r}."
            )
        return replace(self, exponent=float(exponent))

    @property
    def coefficients(self) -> Vector:
        """The asymmetric coefficients a_i = ρ_i / max_j ρ_j (eq. 1) to the power `exponent`, with maximum 1."""
        return self.compute_coefficients(self.counts)

    def compute_coefficients(self, counts: Vector) -> Vector:
        """Return the coefficients of other `counts`, on the scale of `coefficients`. A count of 0 gives 0."""
        reference = self.counts.max() if self.exponent >= 0 else self.counts[self.counts > 0].min()
        return np.power(counts / reference, self.exponent, out=np.zeros(len(counts)), where=counts > 0)

    @property
    def notes(self) -> list[str]:
        """Messages for the user if ρ is estimated or constant."""
        notes = []
        if self.is_estimated:
            notes.append(
                f"The neighbour counts ρ are estimated from a seeded subsample of {DENSITY_SUBSAMPLE_SIZE:,} samples."
            )
        if np.ptp(self.counts) == 0:
            scope = "" if self.tau is None else " at this τ"
            notes.append(
                f"All coefficients a are equal{scope}, so the asymmetric map equals the symmetric one."
            )
        return notes


def compute_exact_density(X: Data, tau: float, weights: Vector, n_jobs: int | None) -> Vector:
    """Return ρ_i, the sum of the `weights` of the samples x_j with |x_i − x_j| <= `tau`, including x_i (eq. 2)."""
    if np.ptp(weights) > 0:
        return count_references_within(X, X, tau, weights, n_jobs)
    return weights * count_neighbours(X, tau, n_jobs=n_jobs)[:, 0]


def estimate_density(
    X: Data, tau: float, weights: Vector, rng: np.random.Generator, n_jobs: int | None
) -> Vector:
    """Estimate ρ (eq. 2) from each sample's neighbours in a subsample of `DENSITY_SUBSAMPLE_SIZE` samples."""
    n_samples = X.shape[0]
    subsample = sample_row_indices(n_samples, DENSITY_SUBSAMPLE_SIZE, rng)
    if np.ptp(weights) > 0:
        counts = count_references_within(X, X[subsample], tau, weights[subsample], n_jobs)
    else:
        counts = count_references_within(X, X[subsample], tau, None, n_jobs) * weights
    # Every sample is its own neighbour, so only the other neighbours are extrapolated.
    counts[subsample] -= weights[subsample]
    return weights + np.maximum(counts, 0) * (n_samples - 1) / DENSITY_SUBSAMPLE_SIZE


def choose_tau(X: Data, rng: np.random.Generator) -> float:
    """Return the `TAU_QUANTILE` quantile of the non-zero distances in at most `TAU_MAX_PAIRS` pairs of samples."""
    n_samples = X.shape[0]
    if n_samples * (n_samples - 1) // 2 <= TAU_MAX_PAIRS:
        left_indices, right_indices = np.triu_indices(n_samples, k=1)
    else:
        left_indices, right_indices = rng.integers(n_samples, size=(2, TAU_MAX_PAIRS))
    squared_distances = np.zeros(len(left_indices))
    for block in split_into_blocks(len(left_indices), 1024):
        squared_distances[block] = compute_squared_norms(X[left_indices[block]] - X[right_indices[block]])
    distances = np.sqrt(squared_distances[squared_distances > 0])
    # If all samples are equal, every τ gives the same counts.
    return float(np.quantile(distances, TAU_QUANTILE)) if len(distances) else 1.0


def measure_density(
    X: Data,
    tau: float | str,
    rng: np.random.Generator,
    *,
    weights: Vector | None = None,
    exact_rows: int | None = EXACT_DENSITY_MAX_SAMPLES,
    n_jobs: int | None = -1,
) -> Density:
    """Resolve `tau`, and return ρ, which is estimated above `exact_rows` and `DENSITY_SUBSAMPLE_SIZE` samples."""
    if isinstance(tau, str) and tau == "auto":
        tau = choose_tau(X, rng)
    if not isinstance(tau, Real | float) or not 0 < float(tau) < np.inf:
        raise InputError(f"tau must be a positive number or 'auto'; got {tau!r}.")
    radius, n_samples = float(tau), X.shape[0]
    weights = np.ones(n_samples) if weights is None else weights
    if exact_rows is not None and n_samples > max(exact_rows, DENSITY_SUBSAMPLE_SIZE):
        return Density(radius, estimate_density(X, radius, weights, rng, n_jobs), is_estimated=True)
    return Density(radius, compute_exact_density(X, radius, weights, n_jobs))


def asymmetric_coefficients(
    X: Data,
    tau: float | str = "auto",
    *,
    sample_weight: ArrayLike | None = None,
    exact_rows: int | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = -1,
) -> Vector:
    """Compute the asymmetric coefficient of each sample (Olszewski 2016, eq. 1 and 2).

    The coefficient of sample i is a_i = ρ_i / max_j ρ_j, where ρ_i is the number of samples within Euclidean
    distance `tau` of sample i, including itself. Pass the result as `sample_weight` to `SOM.fit` to train the
    asymmetric SOM.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The samples. All values must be finite.
    tau : float or "auto", default="auto"
        The neighbourhood radius τ, which must be positive. "auto" is the 5% quantile of the non-zero pairwise
        distances, taken from 50,000 random pairs if there are more.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative weights. A sample of weight w counts as w neighbours. None gives every sample weight 1.
    exact_rows : int, default=None
        If n_samples exceeds both `exact_rows` and 5,000, ρ is estimated from a subsample of 5,000 samples.
        None always counts exactly, in O(n_samples²) time in the worst case.
    random_state : int, RandomState instance or None, default=0
        Seeds the pairs for `tau="auto"` and the subsample for `exact_rows`.
    n_jobs : int or None, default=-1
        The number of threads: -1 uses all CPUs, and None uses one. The result does not depend on it.

    Returns
    -------
    coefficients : ndarray of shape (n_samples,)
        The coefficients a. The maximum is 1, and every sample of positive weight has a positive coefficient.

    Raises
    ------
    InputError
        If `tau`, `exact_rows` or `sample_weight` is out of range, or `sample_weight` has the wrong shape.

    Examples
    --------
    >>> from asom_cli import asymmetric_coefficients
    >>> asymmetric_coefficients([[0.0], [0.5], [5.0]], tau=1.0).tolist()
    [1.0, 1.0, 0.5]
    """
    X = canonicalize_sparse(check_array(X, **CHECK_ARRAY_PARAMS))
    check_count("exact_rows", exact_rows, optional=True)
    weights = validate_weights("sample_weight", sample_weight, X.shape[0])
    rng = create_rng(random_state)
    return measure_density(X, tau, rng, weights=weights, exact_rows=exact_rows, n_jobs=n_jobs).coefficients
