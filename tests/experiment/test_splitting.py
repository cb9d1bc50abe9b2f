import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs

from asom_cli.errors import InputError
from asom_cli.experiment.cache import Cache
from asom_cli.experiment.entries import ExtractedDataset, FoldClustering
from asom_cli.experiment.evaluation import evaluate_repeat
from asom_cli.experiment.extract import extract_aligned_dataset, extract_dataset, group_identical_rows
from asom_cli.experiment.fold import Fold, LabelledSamples
from asom_cli.experiment.splitting import split_folds
from asom_cli.preprocessing.dataset import Dataset, create_features

X, CLASSES = make_blobs([60, 40, 2], 3, random_state=0)


def create_dataset(samples=X, classes=CLASSES):
    return Dataset(
        "synthetic", samples, create_features("abc"), np.arange(len(classes)), classes, list("xyz")
    )


def assign_folds(extracted, n_folds=5, seed=0):
    return split_folds(extracted, n_folds, 0, np.random.default_rng(seed)).fold_indices


def test_split_folds_stratifies_class_smaller_than_fold_count():
    extracted_dataset = extract_dataset(create_dataset(), deduplicate=False)
    fold_indices = assign_folds(extracted_dataset)
    assert [np.ptp(np.bincount(fold_indices[label == CLASSES], minlength=5)) for label in range(3)] == [
        0,
        0,
        1,
    ]
    assert not np.array_equal(fold_indices, assign_folds(extracted_dataset, seed=1))
    with pytest.raises(InputError, match="folds=103 exceeds the limit of 102 samples"):
        assign_folds(extracted_dataset, 103)


def test_split_folds_without_groups_is_round_robin_over_shuffled_classes():
    order = sorted(np.random.default_rng(0).permutation(102), key=CLASSES.__getitem__)
    fold_indices = assign_folds(extract_dataset(create_dataset(np.ones_like(X)), deduplicate=False))
    assert fold_indices[order].tolist() == [position % 5 for position in range(102)]


@pytest.mark.parametrize("seed", range(5))
def test_split_folds_keeps_groups_together_and_balances_each_class(seed):
    rng = np.random.default_rng(seed)
    groups = rng.permutation(np.repeat(np.arange(60), rng.integers(1, 7, 60)))
    extracted_dataset = extract_dataset(
        create_dataset(rng.normal(size=(len(groups), 3)), groups % 3), False, groups
    )
    fold_indices = assign_folds(extracted_dataset, seed=seed)
    assert pd.Series(fold_indices).groupby(groups[extracted_dataset.dataset.ids]).nunique().max() == 1
    assert np.ptp(pd.crosstab(extracted_dataset.dataset.classes, fold_indices).to_numpy(), axis=1).max() <= 6
    with pytest.raises(InputError, match="folds=61 exceeds the limit of 60 distinct rows"):
        assign_folds(extracted_dataset, 61)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_extract_dataset_gives_same_samples_for_any_row_order(container):
    rng = np.random.default_rng(0)
    samples, classes = rng.integers(3, size=(90, 3)).astype(float), rng.integers(3, size=90)

    def extract_in_order(order):
        dataset = create_dataset(container(samples[order]), classes[order])
        extracted_dataset = extract_dataset(dataset, False, group_identical_rows(dataset))
        return np.column_stack(
            [
                samples[order][extracted_dataset.row_indices],
                extracted_dataset.dataset.classes,
                extracted_dataset.groups,
            ]
        )

    expected = extract_in_order(np.arange(90))
    np.testing.assert_array_equal(extract_in_order(rng.permutation(90)), expected)
    n_distinct_rows = len(np.unique(samples, axis=0))
    assert len(np.unique(expected[:, [0, 1, 2, 4]], axis=0)) == len(set(expected[:, 4])) == n_distinct_rows


def test_group_identical_rows_compares_unencoded_values(read):
    rows = [f"{index / 7},{'' if index % 4 == 0 else index % 5},{'xyz'[index % 3]}" for index in range(20)]
    text = "\n".join(["a,b,colour", *rows, *rows])
    groups = group_identical_rows(read(text))
    assert len(set(groups)) == 20 and groups[:20].tolist() == groups[20:].tolist()
    np.testing.assert_array_equal(group_identical_rows(read(text, scaling="none")), groups)


def test_permutation_test_counts_each_group_once():
    classes, labels = np.repeat([0, 0, 0, 1, 1, 1], 20), np.repeat([0, 0, 1, 1, 1, 1], 20)

    def evaluate_with_groups(groups):
        extracted_dataset = extract_dataset(create_dataset(np.ones((120, 3)), classes), False, groups)
        split = split_folds(extracted_dataset, 2, 0, np.random.default_rng(0))
        clustering = FoldClustering(labels[extracted_dataset.dataset.ids], np.empty((0, 2)), n_clusters=2)
        fold = Fold(LabelledSamples.from_dataset(extracted_dataset.dataset), split, 0, seed=0, n_threads=1)
        return evaluate_repeat(fold, True, fold_0=clustering, fold_1=clustering)[0]

    ungrouped_evaluation, grouped_evaluation = (
        evaluate_with_groups(None),
        evaluate_with_groups(np.arange(120) // 20),
    )
    assert grouped_evaluation.pooled_ari == pytest.approx(ungrouped_evaluation.pooled_ari)
    assert ungrouped_evaluation.pooled_p < 0.05 < grouped_evaluation.pooled_p


def test_extract_dataset_counts_or_drops_duplicates():
    dataset = create_dataset(np.vstack([X[:99], X[:3]]))
    assert extract_dataset(dataset, deduplicate=False).duplicate_count == 3
    deduplicated_dataset = extract_dataset(dataset, deduplicate=True)
    assert deduplicated_dataset.dataset.ids.tolist() == list(range(99))
    np.testing.assert_array_equal(
        extract_aligned_dataset(create_dataset(), deduplicated_dataset).dataset.X, X[:99]
    )


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_cache_memory_maps_large_feature_matrix(tmp_path, container):
    samples = np.random.default_rng(0).uniform(1, 2, (50_000, 3))
    cache = Cache(tmp_path)
    cache.save_entry("key", extract_dataset(create_dataset(container(samples), np.arange(50_000) % 3), False))
    loaded_matrix = cache.load_entry("key", ExtractedDataset).dataset.X
    values = loaded_matrix.data if sparse.issparse(loaded_matrix) else loaded_matrix
    np.testing.assert_array_equal(values.ravel(), samples.ravel())
    while isinstance(values.base, np.ndarray):
        values = values.base
    assert isinstance(values, np.memmap)
