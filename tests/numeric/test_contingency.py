from itertools import product

import numpy as np
import pytest
from sklearn.metrics import jaccard_score

from asom_cli.numeric.contingency import compute_contingency_table, compute_jaccard_matrix


@pytest.mark.parametrize("dtype", [np.int8, np.intp])
def test_contingency_table_and_jaccard_matrix_match_pairwise_loop(dtype):
    rng = np.random.default_rng(0)
    first_labels, second_labels = rng.integers(-1, 3, 300, dtype), rng.integers(-1, 40, 300, dtype)
    table = compute_contingency_table(first_labels, second_labels)
    jaccard = compute_jaccard_matrix(table)
    assert table.shape == (4, 41)
    for first_label, second_label in product(range(-1, 3), range(-1, 40)):
        assert table[first_label, second_label] == np.sum(
            (first_labels == first_label) & (second_labels == second_label)
        )
    for first_label, second_label in [(0, 0), (2, 7), (-1, 39), (1, -1)]:
        assert jaccard[first_label, second_label] == pytest.approx(
            jaccard_score(first_labels == first_label, second_labels == second_label)
        )


def test_compute_contingency_table_includes_empty_clusters():
    table = compute_contingency_table(np.array([0, -1]), np.array([0, 0]), 2, 1)
    assert table.tolist() == [[1, 0], [0, 0], [1, 0]]
    assert compute_jaccard_matrix(table).tolist() == [[0.5, 0], [0, 0], [0.5, 0]]
    assert compute_contingency_table(np.zeros(0, int), np.zeros(0, int)).tolist() == [[0]]
