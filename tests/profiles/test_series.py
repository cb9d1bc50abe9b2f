import numpy as np
import pytest

from asom_cli.preprocessing.dataset import Dataset, create_features
from asom_cli.profiles.series import find_series
from asom_cli.profiles.variables import Variables

INCREMENTS = np.random.default_rng(0).normal(size=(50, 12))
RANDOM_WALKS = INCREMENTS.cumsum(axis=1)


def find_series_names(X, names):
    variables = Variables.from_dataset(Dataset("", X, create_features(names), np.arange(len(X))))
    return [names[index] for index in find_series(variables, np.arange(len(X)))]


@pytest.mark.parametrize("pattern", ["t{}", "{}.5 nm", "2024-{:02}"])
def test_find_series_sorts_numbered_columns_and_excludes_others(pattern):
    names = [pattern.format(point) for point in range(1, 13)]
    order = np.random.default_rng(0).permutation(13)
    X = np.column_stack([RANDOM_WALKS, INCREMENTS[:, 0]])
    assert find_series_names(X[:, order], [[*names, "age"][index] for index in order]) == names


def test_find_series_rejects_uncorrelated_numbered_columns():
    assert find_series_names(INCREMENTS, [f"gene{gene_index}" for gene_index in range(12)]) == []
