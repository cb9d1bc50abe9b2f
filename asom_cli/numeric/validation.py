"""Validation of the inputs, parameters and random states of all estimators."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from asom_cli.errors import InputError, format_suggestion
from asom_cli.numeric.arrays import Data, Seed, Vector
from asom_cli.numeric.threads import limit_blas_threads

CHECK_ARRAY_PARAMS: dict[str, Any] = {"accept_sparse": "csr", "dtype": [np.float64, np.float32]}


def validate_training_data(
    estimator: BaseEstimator, X: Data, sample_weight: ArrayLike | None
) -> tuple[Data, Vector]:
    """Return `X` as a finite dense or CSR float matrix, and its weights. Record its features on `estimator`."""
    X = canonicalize_sparse(
        validate_data(estimator, X, skip_check_array=is_valid_array(X), **CHECK_ARRAY_PARAMS)
    )
    return X, validate_weights("sample_weight", sample_weight, X.shape[0])


def validate_prediction_data(estimator: BaseEstimator, X: Data) -> Data:
    """Return `X` as a finite dense or CSR float matrix, checking that it has the fitted `estimator`'s features."""
    check_is_fitted(estimator)
    X = validate_data(estimator, X, reset=False, skip_check_array=is_valid_array(X), **CHECK_ARRAY_PARAMS)
    return canonicalize_sparse(X)


def is_valid_array(X: Data) -> bool:
    """Return whether `X` is a dense array that the slower `check_array` would return unchanged."""
    if not (type(X) is np.ndarray and X.ndim == 2 and X.size and X.flags.c_contiguous):
        return False
    with limit_blas_threads(), np.errstate(all="ignore"):
        return X.dtype in CHECK_ARRAY_PARAMS["dtype"] and bool(np.isfinite(np.vdot(X, X)))


def canonicalize_sparse(X: Data) -> Data:
    """Return a sparse `X` without duplicate entries and with int32 indices, or a dense `X` unchanged.

    Row norms require the former, and scikit-learn the latter.
    """
    if sparse.issparse(X) and not (X.has_canonical_format and X.indices.dtype == np.int32):
        X = sparse.csr_array(X, copy=True)
        X.sum_duplicates()
        X.indices, X.indptr = sparse.safely_cast_index_arrays(X, np.int32)
    return X


def validate_weights(name: str, values: ArrayLike | None, n_samples: int) -> Vector:
    """Return the parameter `name` as `n_samples` non-negative floats, not all zero. None gives ones."""
    if values is None:
        return np.ones(n_samples)
    array = check_array(values, ensure_2d=False, dtype=np.float64, input_name=name)
    if array.shape != (n_samples,):
        raise InputError(f"{name} must have shape ({n_samples},), one value per sample; got {array.shape}.")
    if array.min() < 0:
        raise InputError(f"{name} must be non-negative; got a minimum of {array.min():g}.")
    if not array.any():
        raise InputError(f"{name} must contain a positive weight; all {n_samples} values are zero.")
    return array


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Raise InputError unless `value`, of the parameter `name`, is one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"Unknown {name} '{value}'. {format_suggestion(str(value), choices)}")


def check_count(name: str, value: object, *, optional: bool = False) -> None:
    """Raise InputError unless `value` is an integer of at least 1, or is None and `optional`."""
    if optional and value is None:
        return
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < 1:
        raise InputError(f"{name} must be an integer of at least 1; got {value!r}.")


def check_number(name: str, value: object, *, allow_zero: bool = False, max_value: float = np.inf) -> None:
    """Raise InputError unless `value` is in (0, `max_value`], is 0 and `allow_zero` is set, or is None (automatic)."""
    if value is None:
        return
    if not isinstance(value, Real | float) or not (
        0 < float(value) <= max_value or (allow_zero and value == 0)
    ):
        lower_bound = "of at least 0" if allow_zero else "above 0"
        upper_bound = f" and at most {max_value:g}" if max_value < np.inf else ""
        raise InputError(f"{name} must be a number {lower_bound}{upper_bound}; got {value!r}.")


def create_rng(random_state: Seed) -> np.random.Generator:
    """Return a new generator seeded by `random_state`. None uses OS entropy, not numpy's global state."""
    if random_state is None or isinstance(random_state, Integral):
        return np.random.default_rng(random_state)
    return np.random.default_rng(check_random_state(random_state).randint(2**31))


def draw_seed(rng: np.random.Generator) -> int:
    """Draw an integer from `rng` that is valid as the `random_state` of a scikit-learn estimator."""
    return int(rng.integers(2**31))
