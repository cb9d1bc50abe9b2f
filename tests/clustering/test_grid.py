from collections import defaultdict

import numpy as np
import pytest

from asom_cli import GridClustering, InputError
from tests.clustering.helpers import find_components, freeze_groups, get_partition, make_blob_samples


@pytest.mark.parametrize(("adjacency", "norm"), [("corners", max), ("faces", sum)])
@pytest.mark.parametrize("seed", range(4))
def test_grid_matches_textbook_algorithm_9_4(adjacency, norm, seed):
    X, weights = make_blob_samples(seed, 150, 2 + seed % 2), np.random.default_rng(seed).integers(1, 4, 150)
    cells = defaultdict(list)
    for row, x in enumerate(X):
        cells[tuple((x - X.min(axis=0)) // 0.8)].append(row)
    dense_cells = [cell for cell, rows in cells.items() if weights[rows].sum() >= 4]
    groups = find_components(dense_cells, lambda a, b: norm(abs(np.subtract(a, b))) <= 1)
    model = GridClustering(width=0.8, threshold=4, min_share=0, reach=0, adjacency=adjacency)
    actual = get_partition(model.fit(X, sample_weight=weights).labels_)
    assert actual == freeze_groups([row for cell in group for row in cells[cell]] for group in groups)


def test_grid_stores_only_occupied_cells():
    X = np.array([[0, 0], [0.5, 0], [1.5, 0], [1e15, 1e15], [1e15, 1e15]])
    model = GridClustering(width=1, threshold=1).fit(X)
    assert len(model.cells_) == 3
    assert model.labels_.tolist() == [0, 0, 0, 1, 1]


def test_grid_predict_assigns_nearest_cluster_within_reach():
    model = GridClustering(width=1, threshold=2).fit([[0.0], [0.5], [0.6], [10.1], [10.2]])
    assert model.predict([[2.5], [3.5], [8.5], [-40.0]]).tolist() == [0, -1, 1, -1]


def test_grid_rejects_axes_above_limit():
    with pytest.raises(InputError, match="use clique"):
        GridClustering(axes=30).fit(np.eye(30))
