import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

from asom_cli import MapClustering
from asom_cli.experiment.config.schema import PAPER_METHODS
from asom_cli.experiment.entries import FoldClustering, FoldSplit
from asom_cli.experiment.evaluation import evaluate_clustering, evaluate_majority
from asom_cli.experiment.extract import extract_dataset
from asom_cli.experiment.fold import (
    FULL_DATA_FOLD,
    Fold,
    LabelledSamples,
    cluster_samples,
    count_fold_neighbours,
    count_repeat_neighbours,
    project_samples,
)
from asom_cli.experiment.splitting import split_folds
from asom_cli.methods.registry import list_method_names, parse_method
from asom_cli.preprocessing.dataset import Dataset, create_features

X, CLASSES = make_blobs([60, 40, 2], 3, random_state=0)
RATIO_BOUNDS = (0.86, 1.14)


def create_fold(samples, index=0):
    dataset = Dataset("synthetic", samples, create_features("abc"), np.arange(102), CLASSES, list("xyz"))
    extracted_dataset = extract_dataset(dataset, deduplicate=False)
    split = split_folds(extracted_dataset, 5, index // 5, np.random.default_rng(index // 5))
    return Fold(LabelledSamples.from_dataset(extracted_dataset.dataset), split, index, seed=0, n_threads=1)


@pytest.mark.parametrize("first_fold", [0, 10])
def test_count_repeat_neighbours_counts_only_training_samples(first_fold):
    full_data, *by_fold = count_repeat_neighbours(create_fold(X, first_fold), 1.5)
    np.testing.assert_array_equal(full_data.counts, (cdist(X, X) <= 1.5).sum(axis=1))
    assert len(by_fold) == 5
    for index, fold_result in enumerate(by_fold, first_fold):
        X_train = X[~create_fold(X, index).held_out_mask]
        np.testing.assert_array_equal(fold_result.counts, (cdist(X_train, X_train) <= 1.5).sum(axis=1))


@pytest.mark.parametrize(
    ("container", "tau"), [(np.asarray, "auto"), (np.asarray, 1.5), (sparse.csr_array, 1.5)]
)
def test_fitted_state_does_not_depend_on_held_out_sample(container, tau):
    modified_index = np.flatnonzero(create_fold(X).held_out_mask)[0]
    unmodified_mask = np.arange(len(X)) != modified_index

    def collect_fitted_state(samples):
        fold = create_fold(container(samples))
        counts = count_fold_neighbours(fold)[0] if tau == "auto" else count_repeat_neighbours(fold, tau)[1]
        maps_by_name = {
            "som": project_samples(fold, "som", {})[0],
            "asom": project_samples(fold, "asom", {}, counts)[0],
        }
        state = [
            counts.tau,
            counts.counts,
            *(projection.som.prototypes_ for projection in maps_by_name.values()),
        ]
        for method in (*PAPER_METHODS, "auto"):
            (clustering,) = cluster_samples(
                fold, method, {}, "auto", maps_by_name.get(method.partition("+")[0]), counts
            )
            state += [clustering.labels[unmodified_mask], clustering.centroid_distances[1:]]
        return state

    X_modified = X.copy()
    X_modified[modified_index] = X[~create_fold(X).held_out_mask][0] + [0.1, 0, 0]
    for expected, actual in zip(collect_fitted_state(X), collect_fitted_state(X_modified), strict=True):
        np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("method", list_method_names())
def test_cluster_samples_matches_map_clustering(method):
    samples = make_blobs(102, 3, cluster_std=4, random_state=1)[0] + 30
    held_out_mask = np.arange(102) % 4 == 0
    split = FoldSplit(np.where(held_out_mask, FULL_DATA_FOLD, 0), 2)
    fold = Fold(LabelledSamples(samples, CLASSES, 3), split, FULL_DATA_FOLD, seed=7, n_threads=1)
    counts, projection_name = count_fold_neighbours(fold)[0], parse_method(method).projection_name
    projection = projection_name and project_samples(fold, projection_name, {}, counts)[0]
    labels = cluster_samples(fold, method, {}, 3, projection, counts)[0].labels

    model = MapClustering(3, method=method, random_state=7).fit(samples[~held_out_mask])
    np.testing.assert_array_equal(labels[~held_out_mask], model.labels_)
    np.testing.assert_array_equal(labels[held_out_mask], model.predict(samples[held_out_mask]))


def test_evaluate_clustering_matches_classes_on_training_set():
    fold = create_fold(X)
    labels = np.where(fold.held_out_mask, (CLASSES + 1) % 3, CLASSES)
    clustering = FoldClustering(labels, np.ones((fold.held_out_mask.sum(), 2)), n_clusters=3)
    scores = evaluate_clustering(fold, RATIO_BOUNDS, clustering)[0].scores
    assert (scores["accuracy"], scores["ari"]) == (0, 1)


def test_evaluate_clustering_counts_errors_in_overlapping_area():
    fold = create_fold(X)
    indices, labels = np.flatnonzero(fold.held_out_mask & (CLASSES == 0)), CLASSES.copy()
    labels[indices[:2]] = 1
    distances = np.tile([1.0, 5.0], (len(X), 1))
    distances[indices[1:4], 1] = 1.1
    clustering = FoldClustering(labels, distances[fold.held_out_mask], n_clusters=3)
    counts = evaluate_clustering(fold, RATIO_BOUNDS, clustering)[0].overlap_confusion_matrix
    assert counts[0].tolist() == [2, 1, 0, 0] and counts.sum() == 3


def test_evaluate_majority_predicts_largest_training_class():
    fold = create_fold(X)
    assert evaluate_majority(fold)[0].scores["accuracy"] == np.mean(CLASSES[fold.held_out_mask] == 0)
