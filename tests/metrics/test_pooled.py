from itertools import permutations
from math import log

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from asom_cli.metrics.pooled import FoldPartitions, is_above_chance


def assign_stratified_folds(classes, n_folds):
    return np.argsort(np.argsort(classes, kind="stable")) % n_folds


def compute_scores_by_loop(classes, fold_indices, labels_by_fold):
    n_samples = len(classes)
    pairs = np.array(
        [
            (
                classes[i] == classes[j],
                labels_by_fold[fold_indices[i]][i] == labels_by_fold[fold_indices[i]][j],
            )
            for i, j in permutations(range(n_samples), 2)
        ]
    )
    same_class, same_cluster = pairs.mean(axis=0)
    expected = same_class * same_cluster
    mutual_information = entropy_sum = 0
    for i in range(n_samples):
        labels = labels_by_fold[fold_indices[i]]
        in_class, in_cluster = classes == classes[i], labels == labels[i]
        mutual_information += log(np.mean(in_class & in_cluster) / in_class.mean() / in_cluster.mean())
        entropy_sum -= log(in_class.mean()) + log(in_cluster.mean())
    return {
        "ari": (pairs.all(axis=1).mean() - expected) / ((same_class + same_cluster) / 2 - expected),
        "nmi": 2 * mutual_information / entropy_sum,
    }


@pytest.mark.parametrize("n_folds", [2, 5, 30, 60])
@pytest.mark.parametrize("n_clusters", [1, 3, 12])
def test_pooled_scores_equal_scikit_learn_if_folds_only_renumber_clusters(n_folds, n_clusters):
    rng = np.random.default_rng(n_clusters)
    classes = rng.integers(3, size=60)
    labels = np.where(rng.uniform(size=60) < 0.1, -1, (classes + 3 * rng.integers(4, size=60)) % n_clusters)
    labels_by_fold = [np.append(rng.permutation(n_clusters), -1)[labels] for _ in range(n_folds)]
    partitions = FoldPartitions.from_labels(
        classes, assign_stratified_folds(classes, n_folds), labels_by_fold
    )
    expected = {
        "ari": adjusted_rand_score(classes, labels),
        "nmi": normalized_mutual_info_score(classes, labels),
    }
    assert partitions.compute_scores() == pytest.approx(expected)
    single_partition = FoldPartitions.from_contingency_table(contingency_matrix(labels, classes))
    assert single_partition.compute_scores() == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_pooled_scores_equal_pairwise_loop_if_folds_differ(seed):
    rng = np.random.default_rng(seed)
    classes, fold_indices = rng.integers(3, size=30), rng.permutation(30) % 4
    labels_by_fold = [
        np.where(rng.uniform(size=30) < 0.6, classes, rng.integers(-1, k, 30)) for k in (1, 3, 5, 9)
    ]
    scores = FoldPartitions.from_labels(classes, fold_indices, labels_by_fold).compute_scores()
    assert scores == pytest.approx(compute_scores_by_loop(classes, fold_indices, labels_by_fold))


def test_pooled_ari_is_not_credited_for_training_samples():
    rng = np.random.default_rng(0)
    classes = np.arange(3000) % 3
    fold_indices = assign_stratified_folds(classes, 10)
    labels_by_fold = [
        np.where(fold_indices == fold, rng.integers(3, size=3000), classes) for fold in range(10)
    ]
    assert (
        abs(FoldPartitions.from_labels(classes, fold_indices, labels_by_fold).compute_scores()["ari"]) < 0.03
    )


def test_pooled_scores_are_undefined_for_one_class():
    scores = FoldPartitions.from_contingency_table(np.array([[3], [2]])).compute_scores()
    assert np.isnan(list(scores.values())).all()


def test_compute_p_value_approximates_exhaustive_permutation_test():
    classes, fold_indices = np.array([0, 0, 0, 0, 1, 1, 1]), np.arange(7) % 2
    labels_by_fold = [np.array([0, 0, 0, 0, 1, 1, -1]), np.array([2, 2, 2, 2, 1, 0, 1])]
    observed_ari = compute_scores_by_loop(classes, fold_indices, labels_by_fold)["ari"]
    null_scores = [
        compute_scores_by_loop(np.array(permuted_classes), fold_indices, labels_by_fold)["ari"]
        for permuted_classes in set(permutations(classes))
    ]
    p_value = FoldPartitions.from_labels(classes, fold_indices, labels_by_fold).compute_p_value()
    assert p_value == pytest.approx(np.mean(np.array(null_scores) >= observed_ari - 1e-12), abs=0.015)


@pytest.mark.parametrize(("separation", "min_rate", "max_rate"), [(0, 0, 0.08), (6, 0.95, 1)])
def test_permutation_test_has_correct_level_and_power_with_two_sample_folds(separation, min_rate, max_rate):
    rng = np.random.default_rng(0)
    classes = np.arange(20) % 3
    fold_indices = assign_stratified_folds(classes, 10)
    p_values, ari_values = [], []
    for _ in range(100):
        feature_values = separation * classes + rng.normal(size=20)
        labels_by_fold = [
            np.digitize(feature_values, np.quantile(feature_values[fold_indices != fold], [1 / 3, 2 / 3]))
            for fold in range(10)
        ]
        partitions = FoldPartitions.from_labels(classes, fold_indices, labels_by_fold)
        p_values.append(partitions.compute_p_value())
        ari_values.append(partitions.compute_scores()["ari"])
    assert min_rate <= np.mean(np.array(p_values) < 0.05) <= max_rate
    assert np.mean(ari_values) > 0.7 if separation else abs(np.mean(ari_values)) < 0.03


@pytest.mark.parametrize("class_sizes", [[600, 600, 600], [1697, 100, 3]])
def test_normal_sampler_has_null_distribution_of_exact_sampler(class_sizes):
    rng = np.random.default_rng(0)
    classes, feature_values = np.repeat([0, 1, 2], class_sizes), rng.normal(size=1800)
    labels_by_fold = [np.digitize(feature_values + rng.normal(size=1800), [-1, 0.5]) for _ in range(3)]
    partitions = FoldPartitions.from_labels(classes, np.arange(1800) % 3, labels_by_fold)
    margins = partitions.class_counts.sum(axis=1), np.array(class_sizes)
    exact, normal = (
        partitions.create_exact_sampler(*margins)(4000),
        partitions.create_normal_sampler(*margins)(4000),
    )
    quantiles = [0.05, 0.5, 0.95]
    exact_levels = [np.mean(exact <= value) for value in np.quantile(normal, quantiles)]
    np.testing.assert_allclose(exact_levels, quantiles, atol=0.025)


@pytest.mark.parametrize("agreement", [0, 0.05])
def test_permutation_test_of_many_blocks_draws_no_contingency_table(monkeypatch, agreement):
    monkeypatch.delattr(FoldPartitions, "create_exact_sampler")
    rng = np.random.default_rng(0)
    classes = rng.integers(4, size=20_000)
    labels_by_fold = np.where(
        rng.uniform(size=(8, 20_000)) < agreement, classes, rng.integers(4, size=(8, 20_000))
    )
    partitions = FoldPartitions.from_labels(classes, np.arange(20_000) % 8, labels_by_fold)
    assert (partitions.compute_p_value() < 0.05) == bool(agreement)


def test_is_above_chance_requires_most_repeats():
    def compute_p_values(*tables):
        return np.array([FoldPartitions.from_contingency_table(table).compute_p_value() for table in tables])

    strong_confusion, weak_confusion, collapsed_confusion = np.array(
        [[[9, 1], [1, 9]], [[6, 4], [4, 6]], [[10, 10], [0, 0]]]
    )
    assert is_above_chance(compute_p_values(strong_confusion, strong_confusion, collapsed_confusion))
    assert not is_above_chance(compute_p_values(strong_confusion, collapsed_confusion))
    assert is_above_chance(compute_p_values(20 * weak_confusion))
    assert not is_above_chance(compute_p_values(*20 * [weak_confusion]))
