import numpy as np
import pytest
from scipy import sparse

from asom_cli.preprocessing.duplicates import find_duplicates


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_find_duplicates_matches_plain_loop(container, dtype):
    rng = np.random.default_rng(0)
    X = (rng.integers(0, 3, (300, 4)) * rng.choice([-1.0, 1.0], (300, 4))).astype(dtype)
    assert find_duplicates(container(X)).tolist() == [
        (X[:row_index] == X[row_index]).all(axis=1).any() for row_index in range(300)
    ]
